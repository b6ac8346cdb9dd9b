package general

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "explain(query [, analyze:true])",
		Help: "The plan, each step above its inputs. With analyze:true it runs the query, storing nothing, and adds each step's cells, " +
			"memory, blocks read and skipped, and time, which is summed over workers and includes the step's inputs.",
		Example:  "store(build(<v:int64>[i=0:9], i), A); explain(aggregate(filter(A, v > 5), sum(v)))",
		Keywords: []string{"analyze"},
		Traits:   traits.Inspection,
		Bind:     bindExplain,
	})
}

func bindExplain(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	analyze, err := c.Flag(c.Keyword("analyze"))
	if err != nil {
		return nil, err
	}
	if !analyze {
		c.Binder = c.AwaitingSubqueries()
	}
	_, query, err := bindQuoted(c, c.Args[0])
	return tableOn(c, plan.Dimension("No", 0, array.MaxCoordinate), "plan:string", func(r *exec.Run) (rows []row, err error) {
		step := plan.ForClient(query.Node)
		lines := step.Explain()
		if analyze {
			lines, err = step.Analyze(r)
		}
		for _, subquery := range c.Awaited() {
			lines = append(lines, "with the answer of "+bind.Excerpt(subquery.Syntax))
			for _, line := range plan.Input(subquery.Node, plan.Request{Columns: subquery.Node.Shape().All()}).Explain() {
				lines = append(lines, "  "+line)
			}
		}
		if query.Why != "" {
			rows = append(rows, row{text(query.Why)})
		}
		for _, line := range lines {
			rows = append(rows, row{text(line)})
		}
		return rows, err
	}), err
}
