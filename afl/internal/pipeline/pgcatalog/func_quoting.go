package pgcatalog

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// This file has the functions that write names and strings as SQL does, and read names back.

func init() {
	defineFunction("text quote_ident(text)", 0, func(_ *Catalogue, args []array.Value) (any, error) { return quoteIdentifier(args[0].Text), nil })
	defineFunction("text quote_literal(text)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		text := args[0].Text
		return choose(strings.Contains(text, `\`), "E'", "'") + literalEscapes.Replace(text) + "'", nil
	})
	defineFunction("text[] parse_ident(text)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		parts, err := parseIdentifiers(args[0].Text)
		items := make([]item, len(parts))
		for i, part := range parts {
			items[i].text = part.Folded()
		}
		return formatArray(items), err
	})
}

var literalEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

// keywords is the words that PostgreSQL quotes when they are names, in order.
var keywords = strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast char character check
	coalesce collate collation column concurrently constraint create cross current_catalog current_date current_role current_schema
	current_time current_timestamp current_user dec decimal default deferrable desc distinct do else end except exists extract false fetch
	float for foreign freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect interval
	into is isnull join lateral leading least left like limit localtime localtimestamp national natural nchar none normalize not notnull
	null nullif numeric offset on only or order out outer overlaps overlay placing position precision primary real references returning
	right row select session_user setof similar smallint some substring symmetric table tablesample then time timestamp to trailing treat
	trim true union unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists
	xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`)

func quoteIdentifier(name string) string {
	_, isKeyword := slices.BinarySearch(keywords, name)
	if name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == "" && !isKeyword {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

var identifierPattern = lazyregexp.New(`^\s*(?:"((?:[^"]|"")+)"|([\pL_][\pL\d_$]*))\s*(\.|$)`)

// noPlace is the position of a name that stands in a value, and not in the statement.
const noPlace = -1

// parseIdentifiers reads one or more names with dots between them.
func parseIdentifiers(text string) (parts []ast.Name, err error) {
	for rest := text; ; {
		match := identifierPattern().FindStringSubmatch(rest)
		if match == nil {
			return nil, sqlerr.New(sqlerr.BadArgument, "%s is not a name", pgtext.Excerpt(text))
		}
		quoted, bare, dot := match[1], match[2], match[3]
		parts = append(parts, ast.Name{Text: strings.ReplaceAll(quoted, `""`, `"`) + bare, Quoted: quoted != "", At: noPlace})
		if dot == "" {
			return parts, nil
		}
		rest = rest[len(match[0]):]
	}
}

// spells reports whether text is a way to write the name.
func spells(text, name string) bool {
	parts, err := parseIdentifiers(text)
	return err == nil && len(parts) == 1 && parts[0].Folded() == name
}
