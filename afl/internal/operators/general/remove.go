package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "remove(name [, if_exists:true])",
		Help:      "Drops an array and all its versions; also written drop array [if exists] NAME.",
		Example:   "create array A <v:int64>[i]; remove(A); op_count(list())",
		Keywords:  []string{"if_exists"},
		Traits:    traits.Change,
		Command:   bindRemove,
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
	return bind.Change("DROP ARRAY", func(txn *store.Txn) error { return txn.Remove(table.Name) }, table.Name), nil
}
