package ast

import (
	"slices"
	"strings"

	"arrayd/internal/sqlerr"
)

// Name is an identifier as it was written. A name that was left out has no Text.
type Name struct {
	Text   string
	Quoted bool
	At
}

// Folded returns the name that PostgreSQL would read, which is in lower case unless it was quoted.
func (n Name) Folded() string {
	if n.Quoted {
		return n.Text
	}
	return Fold(n.Text)
}

// Fold puts a word's ASCII letters in lower case.
func Fold(word string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, word)
}

// Among returns which of some names the identifier means, or "" if none.
//
// In quotes it means just its text. Otherwise it finds a name in any letter case. If it finds several, it must be
// written as one of them is, and leave no doubt: where there are a and A, PostgreSQL would take A for a.
func (n Name) Among(candidates []string) (string, error) {
	var found []string
	for _, name := range candidates {
		if (name == n.Text || !n.Quoted && Fold(name) == n.Folded()) && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	switch {
	case len(found) == 0:
		return "", nil
	case len(found) == 1:
		return found[0], nil
	case slices.Contains(found, n.Text) && (n.Text == n.Folded() || !slices.Contains(found, n.Folded())):
		return n.Text, nil
	}
	return "", sqlerr.At(n.Pos(), sqlerr.Ambiguous, `%s may mean "%s"`, n.Text, strings.Join(found, `" or "`)).WithHint("Put the name in double quotes.")
}
