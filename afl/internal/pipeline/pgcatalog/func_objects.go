package pgcatalog

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// This file has the functions that describe an object, given its OID. Like PostgreSQL's, they give null if there is none.

func init() {
	ofRelation := func(signature string, describe func(r *Relation, args []array.Value) any) {
		defineFunction(signature, readsRelations, func(c *Catalogue, args []array.Value) (any, error) {
			if r := c.relation(args[0].Int); r != nil {
				return describe(r, args), nil
			}
			return nil, nil
		})
	}
	ofRelation("bool pg_table_is_visible(oid)", func(r *Relation, _ []array.Value) any { return r.isVisible() })
	ofRelation("bool pg_relation_is_publishable(regclass)", func(*Relation, []array.Value) any { return false })
	ofRelation("text pg_get_viewdef(regclass, any?)", func(r *Relation, _ []array.Value) any { return viewDefinition(r) })
	ofRelation("text obj_description(oid, name?)", func(r *Relation, args []array.Value) any {
		return choose(len(args) == 1 || args[1].Text == "pg_class", r.description(), nil)
	})
	ofRelation("text col_description(oid, int4)", func(r *Relation, args []array.Value) any { return describe(r, args[1].Int) })
	for _, name := range []string{"pg_table_size", "pg_relation_size", "pg_total_relation_size"} {
		ofRelation("int8 "+name+"(regclass)", func(r *Relation, _ []array.Value) any { return r.bytes() })
	}
	ofRelation("int8 pg_indexes_size(regclass)", func(*Relation, []array.Value) any { return 0 })
	defineFunction("int8 pg_database_size(any)", readsRelations, func(c *Catalogue, _ []array.Value) (any, error) {
		var total int64
		for _, r := range c.relations {
			total += r.bytes()
		}
		return total, nil
	})
	defineFunction("text pg_size_pretty(int8)", 0, func(_ *Catalogue, args []array.Value) (any, error) { return prettySize(args[0].Int), nil })

	defineFunction("text format_type(oid, int4)", seesNulls, func(c *Catalogue, args []array.Value) (any, error) {
		switch name := typeText(c, args[0].Int); {
		case args[0].Null != 0:
			return nil, nil
		case name == "":
			return choose(args[0].Int == 0, "-", "???"), nil
		default:
			return name, nil
		}
	})
	defineFunction("bool pg_type_is_visible(oid)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		return choose[any](typeNumbered(args[0].Int) != nil, true, nil), nil
	})
	defineFunction("bool pg_collation_is_visible(oid)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		return choose[any](args[0].Int == defaultCollation, true, nil), nil
	})
	// The catalogue keeps an expression as its text.
	defineFunction("text pg_get_expr(text, oid, bool?)", 0, func(_ *Catalogue, args []array.Value) (any, error) { return args[0].Text, nil })

	// There are no objects of these kinds.
	for _, signature := range []string{
		"text pg_get_constraintdef(oid, bool?)", "text pg_get_indexdef(oid, int4?, bool?)", "text pg_get_ruledef(oid, bool?)",
		"text pg_get_triggerdef(oid, bool?)", "text pg_get_partkeydef(oid)", "text pg_get_serial_sequence(text, text)",
		"text shobj_description(oid, name)", "bool pg_function_is_visible(oid)",
	} {
		defineFunction(signature, 0, always(nil))
	}

	defineFunction("bool relation_matches(name, text)", readsRelations, relationMatches)
}

// prettySize writes a number of bytes in the least unit that needs fewer than 10,240.
func prettySize(bytes int64) string {
	const limit = 10 << 10
	if -limit < bytes && bytes < limit {
		return strconv.FormatInt(bytes, 10) + " bytes"
	}
	halves, units := bytes/512, []string{"kB", "MB", "GB", "TB", "PB"}
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		halves, units = halves/1024, units[1:]
	}
	return strconv.FormatInt((halves+choose[int64](halves < 0, -1, 1))/2, 10) + " " + units[0]
}

// relationMatches reports whether a regular expression finds a relation's name, in the way that an unquoted name
// finds an array: in any case, unless a relation whose name differs only in case matches as it stands.
func relationMatches(c *Catalogue, args []array.Value) (any, error) {
	name := args[0].Text
	pattern, err := c.compile(args[1].Text)
	if err != nil {
		return nil, err
	}
	if pattern.exact.MatchString(name) {
		return true, nil
	}
	return pattern.anyCase.MatchString(name) &&
		!slices.ContainsFunc(c.byFoldedName[strings.ToLower(name)], func(r *Relation) bool { return pattern.exact.MatchString(r.name) }), nil
}

// namePattern is a regular expression for names, compiled both ways.
type namePattern struct {
	text           string
	exact, anyCase *regexp.Regexp
}

// compile keeps the latest pattern, since a statement tests every name against the same one.
func (c *Catalogue) compile(text string) (*namePattern, error) {
	if latest := c.latestPattern.Load(); latest != nil && latest.text == text {
		return latest, nil
	}
	exact, err := regexp.Compile(text)
	anyCase, otherErr := regexp.Compile("(?i)" + text)
	if err != nil || otherErr != nil {
		return nil, sqlerr.New(sqlerr.BadArgument, "bad pattern: %w", cmp.Or(err, otherErr))
	}
	pattern := &namePattern{text, exact, anyCase}
	c.latestPattern.Store(pattern)
	return pattern, nil
}
