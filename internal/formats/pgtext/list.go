package pgtext

import (
	"strings"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

const listSpace = " \t\n\r\v\f"

// parseList reads PostgreSQL's text for an array of one dimension, such as {1,NULL,"a b"}, whose items are of type t.
func (z Zone) parseList(t array.Type, text string) ([]array.Value, error) {
	rest, opens := strings.CutPrefix(strings.Trim(text, listSpace), "{")
	rest, closes := strings.CutSuffix(rest, "}")
	if !opens || !closes {
		return nil, badList(text)
	}
	var items []array.Value
	for more := strings.Trim(rest, listSpace) != ""; more; {
		itemText, isNull, after, ok := cutItem(strings.TrimLeft(rest, listSpace))
		if rest, more = strings.CutPrefix(strings.TrimLeft(after, listSpace), ","); !ok || !more && rest != "" {
			return nil, badList(text)
		}
		item := array.Value{Type: t, Null: 1}
		if !isNull {
			var err error
			if item, err = z.Parse(t, itemText); err != nil {
				return nil, err
			}
		}
		items = append(items, item)
	}
	return items, nil
}

// cutItem takes one item, in double quotes or not, off the start of s.
func cutItem(s string) (text string, isNull bool, rest string, ok bool) {
	rest, quoted := strings.CutPrefix(s, `"`)
	var item []byte
	kept := 0 // the length of item without the spaces at its end that are neither quoted nor escaped
	for ; rest != "" && (quoted || rest[0] != ','); rest = rest[1:] {
		c := rest[0]
		switch {
		case c == '\\' && len(rest) > 1:
			rest = rest[1:]
		case c == '"' && quoted:
			return string(item), false, rest[1:], true
		case c == '\\' || !quoted && strings.IndexByte(`"{}`, c) >= 0:
			return "", false, "", false
		}
		if item = append(item, rest[0]); strings.IndexByte(listSpace, c) < 0 {
			kept = len(item)
		}
	}
	written := strings.TrimRight(s[:len(s)-len(rest)], listSpace)
	return string(item[:kept]), strings.EqualFold(written, "null"), rest, !quoted && kept > 0
}

func badList(text string) error {
	return sqlerr.New(sqlerr.BadText, "%s is not a valid list", Excerpt(text)).WithHint(`A list has one dimension, and is written as {1,2} or {a,"b c",NULL}.`)
}
