package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/lex"
)

// vocabulary is what Tab can offer. It is fetched when Tab is first pressed.
type vocabulary struct {
	operators []string
	functions []string            // with the aggregates
	arrays    map[string][]string // each array's dimensions and attributes
}

// fetch fills what is missing. If the server does not answer, Tab offers less.
func (v *vocabulary) fetch(ctx context.Context, conn *connect.Conn) {
	if v.operators == nil {
		v.operators, _ = conn.Names(ctx, "operators")
		for _, list := range []string{"functions", "aggregates"} {
			names, _ := conn.Names(ctx, list)
			v.functions = append(v.functions, slices.DeleteFunc(names, func(name string) bool { return !lex.IsName(name) })...)
		}
	}
	if v.arrays == nil {
		v.arrays = map[string][]string{}
		arrays, _ := conn.Arrays(ctx)
		for _, a := range arrays {
			v.arrays[a.Name] = slices.Concat(columnNames(a.Schema()))
		}
	}
}

// complete returns the word that ends before and what it can become. Whole is all the input.
func (s *Shell) complete(ctx context.Context, before, whole string) (prefix string, candidates []string) {
	s.words.fetch(ctx, s.conn)
	return s.words.complete(before, whole)
}

var (
	commandAtEnd = lazyregexp.New(`\\\w*$`)
	pathAtEnd    = lazyregexp.New(`(?:\\[io]|\\copy .* (?i:from|to)) +(\S*)$`)
	nameAtEnd    = lazyregexp.New(`[\w$]*$`)
)

func (v *vocabulary) complete(before, whole string) (prefix string, candidates []string) {
	if match := pathAtEnd().FindStringSubmatch(before); match != nil {
		prefix, candidates = match[1], filesBeside(match[1])
	} else if prefix = commandAtEnd().FindString(before); prefix != "" {
		for _, c := range commands() {
			candidates = append(candidates, c.name)
		}
	} else {
		prefix = nameAtEnd().FindString(before)
		candidates = v.namesAfter(strings.TrimSuffix(before, prefix), whole)
	}
	candidates = slices.DeleteFunc(candidates, func(c string) bool { return !strings.HasPrefix(c, prefix) })
	if prefix == "" {
		// The editor takes no prefix to mean everything since the last blank.
		prefix = before[strings.LastIndexAny(before, " \t\n")+1:]
		for i := range candidates {
			candidates[i] = prefix + candidates[i]
		}
	}
	slices.Sort(candidates)
	return prefix, slices.Compact(candidates)
}

// namesAfter returns the names that make sense after some text.
func (v *vocabulary) namesAfter(text, whole string) []string {
	tokens, err := lex.Scan(text)
	if err != nil {
		return nil // inside a string or a comment
	}
	var arrays []string
	for name := range v.arrays {
		arrays = append(arrays, lex.QuoteName(name))
	}
	n := len(tokens)
	switch {
	case n == 0 || tokens[n-1].Is(";"):
		return append([]string{"create", "select"}, v.operators...)
	case n == 2 && tokens[0].Is(`\`) && tokens[1].Is("h"):
		return slices.Concat(v.operators, v.functions)
	case n == 2 && tokens[0].Is(`\`) && tokens[1].Is("d"):
		return arrays
	case tokens[n-1].Is("from") || tokens[n-1].Is("join") && n > 1 || tokens[n-1].Is("into"):
		return arrays
	case n >= 2 && tokens[n-1].Is(".") && v.arrays[tokens[n-2].Text] != nil:
		return slices.Clone(v.arrays[tokens[n-2].Text])
	case n >= 2 && tokens[n-1].Is("(") && slices.Contains(v.operators, tokens[n-2].Text) && !slices.Contains(v.functions, tokens[n-2].Text):
		return slices.Concat(arrays, v.operators)
	}
	names := slices.Concat(arrays, v.operators, v.functions)
	mentioned, _ := lex.Scan(whole)
	for _, token := range mentioned {
		names = append(names, v.arrays[token.Text]...)
	}
	return names
}

// filesBeside returns the paths of all that is in the folder of a partly typed path.
func filesBeside(path string) []string {
	folder, _ := filepath.Split(path)
	entries, _ := os.ReadDir(folder + ".")
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if printable.Line(name) == name {
			paths = append(paths, folder+name)
		}
	}
	return paths
}
