package lower

import (
	"slices"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/internal/sqlerr"
)

// names is a set of AFL's names that are in use. For each it has the last suffix that was tried with it.
type names map[string]int

// newNames returns a set with the dimensions that operators give their results.
func newNames() names { return names{"instance_id": 1, "value_no": 1, "$n": 1} }

// fresh returns a name that was not in use, and is now: the wanted one, or else wanted_2 and so on.
func (n names) fresh(wanted string) string {
	name := wanted
	for n[name] > 0 {
		n[wanted]++
		name = wanted + "_" + strconv.Itoa(n[wanted])
	}
	n[name] = 1
	return name
}

func (n names) add(name string) { n[name] = max(n[name], 1) }

// spelling returns which of some names an identifier means, or "" if none.
//
// In quotes it means just its text. Otherwise it finds a name in any letter case. If it finds several, it must be
// written as one of them is, and leave no doubt: where there are a and A, PostgreSQL would take A for a.
func spelling(id ast.Name, candidates []string) string {
	var found []string
	for _, name := range candidates {
		if (name == id.Text || !id.Quoted && ast.Fold(name) == id.Folded()) && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	switch {
	case len(found) == 0:
		return ""
	case len(found) == 1:
		return found[0]
	case slices.Contains(found, id.Text) && (id.Text == id.Folded() || !slices.Contains(found, id.Folded())):
		return id.Text
	}
	panic(sqlerr.At(id.Pos(), sqlerr.Ambiguous, `%s may mean "%s"`, id.Text, strings.Join(found, `" or "`)).WithHint("Put the name in double quotes."))
}
