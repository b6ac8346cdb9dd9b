package pgcatalog

import (
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// This file has the functions of arrays in SQL's sense, which clients use on lists of names. They have one dimension,
// hold text, and are themselves held as PostgreSQL's text for them: {a,"b c",NULL}.

// The functions with which SQL's syntax for arrays is written out.
const (
	ArraySubscript = "array_get"  // a[i]
	ArrayItem      = "array_item" // the text of x within that of ARRAY[x]
	ArrayHas       = "array_has"  // x = ANY (a)
)

func init() {
	ofArray := func(signature string, f func(items []item, args []array.Value) any) {
		defineFunction(signature, 0, func(_ *Catalogue, args []array.Value) (any, error) {
			items, err := parseArray(args[0].Text)
			if err != nil {
				return nil, err
			}
			return f(items, args), nil
		})
	}
	ofArray("text array_get(text[], int4)", func(items []item, args []array.Value) any {
		if at := args[1].Int - 1; at >= 0 && at < int64(len(items)) && !items[at].null {
			return items[at].text
		}
		return nil
	})
	defineFunction("text array_item(text)", seesNulls, func(_ *Catalogue, args []array.Value) (any, error) {
		return item{args[0].Text, args[0].Null != 0}.String(), nil
	})

	ofArray("int4 cardinality(text[])", func(items []item, _ []array.Value) any { return len(items) })
	hasDimension := func(items []item, args []array.Value) bool { return len(items) > 0 && args[1].Int == 1 }
	length := func(items []item, args []array.Value) any {
		return choose[any](hasDimension(items, args), len(items), nil)
	}
	ofArray("int4 array_length(text[], int4)", length)
	ofArray("int4 array_upper(text[], int4)", length)
	ofArray("int4 array_lower(text[], int4)", func(items []item, args []array.Value) any { return choose[any](hasDimension(items, args), 1, nil) })
	ofArray("text array_to_string(text[], text)", func(items []item, args []array.Value) any {
		var texts []string
		for _, item := range items {
			if !item.null {
				texts = append(texts, item.text)
			}
		}
		return strings.Join(texts, args[1].Text)
	})
	defineFunction("bool array_has(text[], text)", seesNulls, arrayHas)
	defineFunction("text[] string_to_array(text, text)", seesNulls, stringToArray)
	defineFunction("text[] array_cat(text[], text[])", seesNulls, concatenateArrays)
}

// Items returns the items of an array, as strings and nulls.
func Items(text string) ([]array.Value, error) {
	items, err := parseArray(text)
	values := make([]array.Value, len(items))
	for i, item := range items {
		values[i] = valueOf("text", choose[any](item.null, nil, item.text))
	}
	return values, err
}

// arrayHas is x = ANY (a). That is false for an empty array, even if x is null.
func arrayHas(_ *Catalogue, args []array.Value) (any, error) {
	list, sought := args[0], args[1]
	if list.Null != 0 {
		return nil, nil
	}
	items, err := parseArray(list.Text)
	switch {
	case err != nil || len(items) == 0:
		return false, err
	case sought.Null != 0:
		return nil, nil
	}
	found := slices.Contains(items, item{text: sought.Text})
	return choose[any](found || !slices.Contains(items, item{null: true}), found, nil), nil
}

// stringToArray cuts a text at a delimiter or, if that is null, into characters.
func stringToArray(_ *Catalogue, args []array.Value) (any, error) {
	text, delimiter := args[0], args[1]
	switch {
	case text.Null != 0:
		return nil, nil
	case text.Text == "":
		return formatArray(nil), nil
	case delimiter.Null == 0 && delimiter.Text == "":
		return formatArray([]item{{text: text.Text}}), nil
	}
	var items []item
	for part := range strings.SplitSeq(text.Text, delimiter.Text) {
		items = append(items, item{text: part})
	}
	return formatArray(items), nil
}

// concatenateArrays passes over an array that is null, unless both are.
func concatenateArrays(_ *Catalogue, args []array.Value) (result any, _ error) {
	var all []item
	for _, arg := range args {
		if arg.Null == 0 {
			items, err := parseArray(arg.Text)
			if err != nil {
				return nil, err
			}
			all = append(all, items...)
			result = formatArray(all)
		}
	}
	return result, nil
}

// item is an element of an array.
type item struct {
	text string
	null bool
}

var itemEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// String returns the item as it stands within an array's text.
func (i item) String() string {
	switch {
	case i.null:
		return "NULL"
	case i.text == "" || strings.EqualFold(i.text, "null") || strings.ContainsAny(i.text, "{},\"\\ \t\n\r\v\f"):
		return `"` + itemEscapes.Replace(i.text) + `"`
	}
	return i.text
}

func formatArray(items []item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return "{" + strings.Join(texts, ",") + "}"
}

var (
	// itemPattern matches one item, in quotes or bare, and the comma or the brace after it.
	itemPattern = lazyregexp.New(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|([^{},"\\\s](?:[^{},"\\]*[^{},"\\\s])?))\s*([,}])`)
	itemEscape  = lazyregexp.New(`(?s)\\(.)`)
)

func parseArray(text string) (items []item, err error) {
	rest, isOpen := strings.CutPrefix(strings.TrimSpace(text), "{")
	if isOpen && strings.TrimSpace(rest) == "}" {
		return nil, nil
	}
	for isOpen {
		match := itemPattern().FindStringSubmatch(rest)
		if match == nil {
			break
		}
		quoted, bare, after := match[1], match[2], match[3]
		if strings.EqualFold(bare, "null") {
			items = append(items, item{null: true})
		} else {
			items = append(items, item{text: itemEscape().ReplaceAllString(quoted, "$1") + bare})
		}
		rest, isOpen = rest[len(match[0]):], after == ","
		if !isOpen && rest == "" {
			return items, nil
		}
	}
	return nil, sqlerr.New(sqlerr.BadText, "%s is not an array of one dimension, such as '{a,b}'", pgtext.Excerpt(text))
}
