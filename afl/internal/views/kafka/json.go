package kafka

import (
	"encoding/json"
	"errors"
	"strings"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/lazyregexp"
)

// jsonFields returns the text of each column's member of an object: what a string says, or any other value as it is
// written. Of members with one name the last counts.
//
// Decoding into a map would take most of a step's time. So the library only checks the grammar, and the members are
// then cut out of text that is known to be well formed.
func jsonFields(record []byte, columns []plan.Column) ([]*string, error) {
	const expected = "expected a JSON object"
	if !json.Valid(record) {
		return nil, errors.Join(errors.New(expected), json.Unmarshal(record, new(any)))
	}
	rest, isObject := strings.CutPrefix(skipSpace(string(record)), "{")
	if !isObject {
		return nil, errors.New(expected)
	}
	fields, texts := make([]*string, len(columns)), make([]string, len(columns))
	for rest = skipSpace(rest); rest[0] == '"'; {
		var name, value string
		name, rest = cutValue(rest)
		value, rest = cutValue(skipSpace(skipSpace(rest)[len(":"):]))
		rest = skipSpace(strings.TrimPrefix(skipSpace(rest), ","))
		name = unquoted(name)
		for c := range columns {
			if columns[c].Name != name {
				continue
			}
			fields[c] = nil
			if value != "null" {
				texts[c], fields[c] = unquoted(value), &texts[c]
			}
			break
		}
	}
	return fields, nil
}

var stringOrNonFinite = lazyregexp.New(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// quoteNonFinite makes strings of NaN and Infinity, which JSON lacks but Python writes bare.
func quoteNonFinite(record []byte) []byte {
	return stringOrNonFinite().ReplaceAllFunc(record, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte(`"` + string(token) + `"`)
	})
}

// skipSpace drops the white space before a token. No other byte up to a blank can stand there in well-formed JSON.
func skipSpace(text string) string {
	for text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

// cutValue cuts the first value off the well-formed rest of an object.
func cutValue(text string) (value, rest string) {
	depth := 0
	for i := 0; ; i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == ':' || c == '}' || c <= ' '):
			return text[:i], text[i:]
		case c == '}' || c == ']':
			depth--
		}
	}
}

// unquoted returns what a well-formed value says if it is a string, and otherwise the value itself.
func unquoted(value string) string {
	switch {
	case value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text) // which cannot fail for a well-formed string
	return text
}
