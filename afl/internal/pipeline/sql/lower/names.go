package lower

import (
	"strconv"

	"arrayd/afl/internal/pipeline/sql/ast"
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
func spelling(id ast.Name, candidates []string) string { return must(id.Among(candidates)) }
