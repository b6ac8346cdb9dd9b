// Notices prints the licences and notices that must go with a binary.
//
//	notices DIR PACKAGE
//
// It asks go list, in the module at DIR, for all that PACKAGE links, so GOOS, GOARCH and CGO_ENABLED must be those of the build.
// A licence covers its folder and all beneath it. So the ones that apply to a package, or to a file that it embeds, are those in
// its own folder and in each above it, up to the top of its module. Google's go-licenses takes only the nearest, which loses the
// module's own licence where a package has a second, and leaves out Go itself.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: notices DIR PACKAGE")
	}
	if err := writeNotices(os.Stdout, os.Args[1], os.Args[2]); err != nil {
		log.Fatal("notices: ", err)
	}
}

func writeNotices(out io.Writer, dir, target string) error {
	components, err := listComponents(dir, target)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	text.WriteString("This program includes the work of others, under the terms below.\n")
	for _, c := range components {
		files, err := findLicences(c)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			continue
		}
		fmt.Fprintf(&text, "\n\n======== %s %s\n", c.name, c.version)
		if credit := terms[c.name].credit; credit != "" {
			fmt.Fprintf(&text, "\n%s\n", credit)
		}
		for _, file := range files {
			licence, err := os.ReadFile(filepath.Join(c.root, file))
			if err != nil {
				return err
			}
			if err := checkCopyleft(c, file, licence); err != nil {
				return err
			}
			fmt.Fprintf(&text, "\n-------- %s\n\n%s\n", file, bytes.TrimRight(asUTF8(licence), "\r\n"))
		}
	}
	_, err = text.WriteTo(out)
	return err
}
