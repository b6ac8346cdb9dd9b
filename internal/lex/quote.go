package lex

import (
	"slices"
	"strings"
)

var reserved = []string{"and", "or", "not", "null", "in", "let", "fn", "select", "where", "emptytag", "true", "false"}

// IsReserved reports whether a word needs double quotes to be a name.
func IsReserved(word string) bool {
	return word == "inf" || word == "nan" || word == "NaN" ||
		slices.ContainsFunc(reserved, func(r string) bool { return strings.EqualFold(r, word) })
}

// IsName reports whether text is a name as it stands, with no need of quotes.
func IsName(text string) bool {
	if text == "" || !isLetter(text[0]) {
		return false
	}
	word := NewScanner(text).word()
	return word.Kind == Name && word.End == len(text) && !IsReserved(text)
}

// QuoteName returns name as one token, in double quotes if it needs them.
func QuoteName(name string) string {
	if IsName(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`, "\t", `\t`, "\r", `\r`)

// QuoteString returns text as a string constant.
func QuoteString(text string) string { return "'" + stringEscapes.Replace(text) + "'" }
