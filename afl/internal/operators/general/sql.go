package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/sql/lower"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "sql('SELECT ...')",
		Help:      "The rows of a query in SQL, as a dataframe.",
		Example:   "store(build(<v:int64>[i=0:3], i*i), A); op_sum(sql('SELECT v FROM A ORDER BY v DESC LIMIT 2'), v)",
		Traits:    traits.PerCell(0),
		Bind:      bindSQL,
	})
}

// bindSQL puts the query's AFL in the place of its text, so that views and tasks see an ordinary operand.
func bindSQL(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	text, ok := c.Args[0].(*syntax.Literal)
	if !ok || text.Value.Type != array.String {
		return c.Array(c.Args[0])
	}
	statement, err := ast.Parse(text.Value.Text)
	if err != nil {
		return nil, pointAt(text, err)
	}
	if _, isQuery := statement.(*ast.Query); !isQuery {
		return nil, c.Errorf(text, sqlerr.Syntax, "the statement must be a query, such as a SELECT")
	}
	lowered, err := lower.Statement(c.Binder, statement)
	if err == nil {
		lowered, err = c.SupplyAt(0, 1, lowered)
	}
	if err != nil {
		return nil, pointAt(text, err)
	}
	rows, err := c.Array(lowered)
	return rows, pointAt(text, err)
}
