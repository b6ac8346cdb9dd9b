package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "create_array(name, schema, temp [, if_not_exists:true])",
		Help: "Makes an empty array; usually written create [temp] array [if not exists] NAME SCHEMA. " +
			"A temp array keeps no history and loses its cells when the server stops.",
		Example:  "create array A <v:int64, s:string not null>[i=0:9, j=0:*]; show(A)",
		Keywords: []string{"if_not_exists"},
		Traits:   traits.Change,
		Command:  bindCreateArray,
	})
}

func bindCreateArray(c *bind.Call) (*bind.Command, error) {
	if err := c.Arity(2, 3); err != nil {
		return nil, err
	}
	ifNotExists, err := c.Flag(c.Keyword("if_not_exists"))
	if err != nil {
		return nil, err
	}
	name, err := bindNewName(c, c.Args[0])
	if _, isDerived := c.DerivedName(c.Args[0]); ifNotExists && (isDerived || sqlerr.Code(err) == sqlerr.ArrayExists) {
		return c.Skip("CREATE ARRAY", "the name "+c.Args[0].String()+" is taken"), nil
	}
	if err != nil {
		return nil, err
	}
	schema, err := c.Schema(c.Args[1])
	if err != nil {
		return nil, err
	}
	temp, err := c.Flag(c.Arg(2))
	return bind.Change("CREATE ARRAY", func(txn *store.Txn) error { return txn.Create(name, schema, temp) }, name), err
}

// bindNewName binds the name of an array that must not exist yet.
func bindNewName(c *bind.Call, n syntax.Node) (string, error) {
	name, err := c.Target(n)
	if _, exists := c.Snapshot.Table(name); err == nil && exists {
		return "", sqlerr.At(n.Pos(), sqlerr.ArrayExists, "there is already an array %s", name)
	}
	return name, err
}
