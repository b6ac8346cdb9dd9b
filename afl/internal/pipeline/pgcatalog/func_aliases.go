package pgcatalog

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// alias is one of the types that stand for an OID and are written as a name. For regclass, the function regclass
// casts to it, regclassout gives its text, and to_regclass casts a name that may not exist. The others are alike.
type alias struct {
	flags flags
	find  func(c *Catalogue, name string) (oid int64, err error)
	// name returns "" if nothing has the OID.
	name func(c *Catalogue, oid int64) string
}

var aliases = map[Type]alias{
	"regclass":     {readsRelations, (*Catalogue).findRelation, (*Catalogue).relationText},
	"regtype":      {0, findType, typeText},
	"regproc":      {0, findRoutine, routineText},
	"regnamespace": {0, findNamespace, namespaceText},
	"regrole":      {0, (*Catalogue).findRole, (*Catalogue).roleText},
}

// Aliases returns the types for which [Type.IsAlias] holds.
func Aliases() []Type { return slices.Collect(maps.Keys(aliases)) }

func init() {
	for t, alias := range aliases {
		name := string(t)
		defineFunction(name+" "+name+"("+name+")", alias.flags, func(_ *Catalogue, args []array.Value) (any, error) { return args[0].Int, nil })
		defineFunction("text "+name+"out(oid)", alias.flags, func(c *Catalogue, args []array.Value) (any, error) {
			if text := alias.name(c, args[0].Int); text != "" {
				return text, nil
			}
			return choose(args[0].Int == 0, "-", strconv.FormatInt(args[0].Int, 10)), nil
		})
		defineFunction(name+" to_"+name+"(text)", alias.flags, func(c *Catalogue, args []array.Value) (any, error) {
			oid, err := alias.find(c, args[0].Text)
			if errors.Is(err, errMissing) {
				return nil, nil
			}
			return oid, err
		})
	}
}

var errMissing = errors.New("does not exist")

func missing(code, what, name string) error {
	return sqlerr.New(code, "%s %s %w", what, pgtext.Excerpt(name), errMissing)
}

// findRelation finds a name as FROM does.
func (c *Catalogue) findRelation(text string) (int64, error) {
	parts, err := parseIdentifiers(text)
	if err != nil {
		return 0, err
	}
	name, byName := parts[len(parts)-1], map[string]*Relation{}
	for _, r := range c.byFoldedName[strings.ToLower(name.Text)] {
		if len(parts) == 1 && r.isVisible() || len(parts) > 1 && r.namespace.name == parts[len(parts)-2].Folded() {
			byName[r.name] = r // An array comes after a table of the catalogue, and hides one that has its name.
		}
	}
	spelling, err := name.Among(slices.Sorted(maps.Keys(byName)))
	switch {
	case err != nil:
		return 0, err
	case spelling == "":
		return 0, missing(sqlerr.NoSuchArray, "relation", text)
	}
	return byName[spelling].oid, nil
}

func (c *Catalogue) relationText(oid int64) string {
	switch r := c.relation(oid); {
	case r == nil:
		return ""
	case r.isVisible():
		return quoteIdentifier(r.name)
	default:
		return r.namespace.name + "." + quoteIdentifier(r.name)
	}
}

// builtInName returns the name of a type or a function as the catalogue spells it.
func builtInName(text string) string {
	return strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(text), " ")), systemNamespace.name+".")
}

func findType(_ *Catalogue, text string) (int64, error) {
	name, isArray := strings.CutSuffix(builtInName(text), "[]")
	name = choose(name == "int", "integer", name)
	for _, t := range dataTypes {
		if t.name == name || t.sqlName == name {
			return choose(isArray && t.array != 0, t.array, t.oid), nil
		}
	}
	return 0, missing(sqlerr.NoSuchObject, "type", text)
}

func typeText(_ *Catalogue, oid int64) string {
	if t := typeNumbered(oid); t != nil {
		return t.sqlName
	}
	return ""
}

func findRoutine(_ *Catalogue, text string) (int64, error) {
	if at := slices.Index(routines, builtInName(text)); at >= 0 {
		return int64(firstRoutineOID + at), nil
	}
	return 0, missing(sqlerr.NoSuchFunction, "function", text)
}

func routineText(_ *Catalogue, oid int64) string {
	if oid < firstRoutineOID || oid >= int64(firstRoutineOID+len(routines)) {
		return ""
	}
	return routines[oid-firstRoutineOID]
}

func findNamespace(_ *Catalogue, text string) (int64, error) {
	const noSuchSchema = "3F000"
	for _, n := range namespaces {
		if spells(text, n.name) {
			return n.oid, nil
		}
	}
	return 0, missing(noSuchSchema, "schema", text)
}

func namespaceText(_ *Catalogue, oid int64) string {
	if at := slices.IndexFunc(namespaces, func(n *namespace) bool { return n.oid == oid }); at >= 0 {
		return namespaces[at].name
	}
	return ""
}

func (c *Catalogue) findRole(text string) (int64, error) {
	for _, r := range c.roles() {
		if spells(text, r.name) {
			return r.oid, nil
		}
	}
	return 0, missing(sqlerr.NoSuchObject, "role", text)
}

func (c *Catalogue) roleText(oid int64) string {
	for _, r := range c.roles() {
		if r.oid == oid {
			return quoteIdentifier(r.name)
		}
	}
	return ""
}
