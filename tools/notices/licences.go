package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"unicode/utf8"
)

// terms has what a module's licence asks for that its usual files do not give.
var terms = map[string]struct {
	credit string
	// beside names a licence that lies elsewhere, for each folder that it covers.
	beside map[string]string
	// declined is a licence that the module offers as a choice, and that we do not take.
	declined string
}{
	"arrayd": {credit: "Each licence in this part covers only the folder that it lies in."},
	"github.com/golang/freetype": {
		credit:   "Used under the FreeType License. This software is based in part on the work of the FreeType Team (https://freetype.org).",
		declined: "licenses/gpl.txt",
	},
	"github.com/ajstarks/svgo": {credit: "SVGo is by Anthony Starks (https://github.com/ajstarks/svgo), and is used unchanged."},
	"golang.org/x/image":       {beside: map[string]string{"font/gofont": "font/gofont/ttfs/README"}},
}

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright)([-._].*)?$`)
	// noticeName also matches folders, such as THIRD_PARTY_LICENSES, all of whose files count.
	noticeName = regexp.MustCompile(`(?i)^(notices?|patents|(third.party.)?licen[cs]es)([-._].*)?$`)
	sourceName = regexp.MustCompile(`\.(go|sh|py|ya?ml)$`)
)

// findLicences returns the files that must go with a component, relative to its root.
func findLicences(c *component) (files []string, err error) {
	isLicensed, root := c.isOwn, os.DirFS(c.root)
	for _, folder := range slices.Sorted(maps.Keys(c.folders)) {
		entries, err := fs.ReadDir(root, folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if !licenceName.MatchString(name) && !noticeName.MatchString(name) {
				continue
			}
			err := fs.WalkDir(root, filepath.Join(folder, name), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && !sourceName.MatchString(path) && path != terms[c.name].declined {
					files, isLicensed = append(files, path), isLicensed || folder == "." && licenceName.MatchString(name)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		if file, ok := terms[c.name].beside[folder]; ok {
			files = append(files, file)
		}
	}
	if !isLicensed {
		return nil, fmt.Errorf("%s has no licence file in %s, so it may not be distributed", c.name, c.root)
	}
	return files, nil
}

var copyleft = regexp.MustCompile(`(?i)(Mozilla|Eclipse|GNU (Lesser |Library |Affero )?General)\s+Public\s+License|Creative\s+Commons\s+Attribution`)

// checkCopyleft refuses a licence that asks for more than a copy of itself, until someone has read it and added it to [terms].
func checkCopyleft(c *component, file string, licence []byte) error {
	if name := copyleft.Find(licence); name != nil && terms[c.name].credit == "" && !c.isOwn {
		return fmt.Errorf("%s of %s names the %s, which a copy does not satisfy: read it, and add the credit or offer of source that it asks for to tools/notices", file, c.name, name)
	}
	return nil
}

// asUTF8 takes any other text for Latin-1, in which old licences spell the copyright sign.
func asUTF8(text []byte) (converted []byte) {
	if utf8.Valid(text) {
		return text
	}
	for _, b := range text {
		converted = utf8.AppendRune(converted, rune(b))
	}
	return converted
}
