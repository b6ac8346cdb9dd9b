package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// component is a module, or Go's own library and runtime.
type component struct {
	name, version, root string
	// isOwn marks the program's own module, which needs a notice only for what it has copied from others.
	isOwn bool
	// folders has those that hold linked code or embedded files, and all above them. They are relative to root.
	folders map[string]bool
}

// listedPackage is what go list says of a package.
type listedPackage struct {
	Dir, Root  string
	Standard   bool
	EmbedFiles []string
	Module     struct {
		Path, Version, Dir string
		Main               bool
	}
}

// listComponents returns all that a package links, by name.
func listComponents(dir, target string) ([]*component, error) {
	goVersion, err := runGo(dir, "env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	listing, err := runGo(dir, "list", "-deps", "-json=Dir,Root,Standard,EmbedFiles,Module", target)
	if err != nil {
		return nil, err
	}
	byName := map[string]*component{}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p listedPackage
		if err := packages.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		c := &component{name: p.Module.Path, version: p.Module.Version, root: p.Module.Dir, isOwn: p.Module.Main, folders: map[string]bool{}}
		if p.Standard {
			c.name, c.version, c.root = "Go", string(bytes.TrimSpace(goVersion)), p.Root
		}
		if byName[c.name] == nil {
			byName[c.name] = c
		}
		if err := byName[c.name].add(p); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *component) int { return strings.Compare(a.name, b.name) }), nil
}

func (c *component) add(p listedPackage) error {
	own, err := filepath.Rel(c.root, p.Dir)
	if err != nil {
		return err
	}
	folders := []string{own}
	for _, file := range p.EmbedFiles {
		folders = append(folders, filepath.Join(own, filepath.Dir(file)))
	}
	for _, folder := range folders {
		for ; !c.folders[folder]; folder = filepath.Dir(folder) { // This ends at ".", which is its own parent.
			c.folders[folder] = true
		}
	}
	return nil
}

func runGo(dir string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}
