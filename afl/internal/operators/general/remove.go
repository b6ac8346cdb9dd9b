package general

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "remove(name [, if_exists:true])",
		Help: "Drops an array and all its versions; also written drop array [if exists] NAME. " +
			"Its companions go with it: the arrays whose names start with NAME__ and whose property companion_of is NAME.",
		Example:  "create array A <v:int64>[i]; remove(A); op_count(list())",
		Keywords: []string{"if_exists"},
		Traits:   traits.Change,
		Command:  bindRemove,
	})
}

func bindRemove(c *bind.Call) (*bind.Command, error) {
	if name, ok := c.DerivedName(c.Arg(0)); ok && len(c.Args) == 1 {
		return c.DerivedCommands.Drop(c, name)
	}
	ifExists, err := c.Flag(c.Keyword("if_exists"))
	if err != nil {
		return nil, err
	}
	table, err := c.StoredTarget(1, 1)
	if ifExists && sqlerr.Code(err) == sqlerr.NoSuchArray {
		return c.Skip("DROP ARRAY", "there is no array "+c.Args[0].String()), nil
	}
	if err != nil {
		return nil, err
	}
	names := append([]string{table.Name}, companionsOf(c.Snapshot, table.Name)...)
	return bind.Change("DROP ARRAY", func(txn *store.Txn) error {
		for _, name := range names {
			if err := txn.Remove(name); err != nil {
				return err
			}
		}
		return nil
	}, names...), nil
}

// companionsOf returns the arrays that hold a grid's further variables, such as the bounds of its times.
// The property alone would not do, since an array that a query makes from a companion has it too.
func companionsOf(snapshot *store.Snapshot, name string) (companions []string) {
	for _, t := range snapshot.Tables() {
		if strings.HasPrefix(t.Name, name+"__") && t.Schema.Properties.Get("companion_of") == name {
			companions = append(companions, t.Name)
		}
	}
	return companions
}
