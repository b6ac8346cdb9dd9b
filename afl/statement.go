package afl

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/notice"
	"arrayd/internal/storage/store"
)

// Statement is a parsed statement, which can be run any number of times, also concurrently.
type Statement struct {
	engine  *Engine
	text    string
	parsed  parsed
	columns []Column
	params  []array.Type
	writes  bool
}

// Run runs one statement of AFL or SQL that has no parameters. The caller must close the result of a query.
func (e *Engine) Run(ctx context.Context, text string) (*Result, error) {
	s, err := e.parse(text)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, nil)
}

// Prepare parses and checks one statement without running it. Params gives the types of
// $1, $2 and so on; those that are zero or missing are inferred.
func (e *Engine) Prepare(text string, params []array.Type) (*Statement, error) {
	s, err := e.parse(text)
	if err != nil {
		return nil, err
	}
	if err := s.describe(params); err != nil {
		return nil, err
	}
	return s, nil
}

func (e *Engine) parse(text string) (*Statement, error) {
	statement, err := parse(text)
	return &Statement{engine: e, text: text, parsed: statement}, err
}

func (s *Statement) describe(params []array.Type) error {
	snapshot := s.engine.data.Snapshot()
	defer snapshot.Release()
	binder := bind.Describer(s.engine.environment(context.Background(), snapshot, nil), params)
	return exec.Guard(func() error {
		placed, err := s.parsed.bind(binder, binder.Place)
		if err != nil {
			return err
		}
		s.params = binder.ParamTypes()
		if placed.Command != nil {
			s.writes = !placed.Command.Harmless
			return nil
		}
		s.columns, err = columnsOf(binder, placed.Node.Shape())
		return err
	})
}

// Columns returns the columns of the result as they were when the statement was prepared,
// or nil if it gives no cells.
func (s *Statement) Columns() []Column { return s.columns }

// Params returns the types of the parameters.
func (s *Statement) Params() []array.Type { return s.params }

// Writes reports whether the statement changes anything.
func (s *Statement) Writes() bool { return s.writes }

// Run runs the statement on the latest commit, or on what its transaction sees. A write has finished when
// Run returns; a query goes on as its result is read, until ctx ends. The caller must close a query's result.
func (s *Statement) Run(ctx context.Context, params []array.Value) (*Result, error) {
	return s.engine.start(ctx, s.text, func(result *Result) error {
		placer, err := s.engine.planner.Placer(clientOf(ctx).Engine)
		if err != nil {
			return err
		}
		snapshot := s.engine.data.Snapshot()
		release := sync.OnceFunc(snapshot.Release)
		result.run.Defer(release)
		binder, placed, err := s.bind(result, snapshot, placer, params, false)
		if err != nil {
			return err
		}
		if err := s.engine.checkTakesPart(placed); err != nil {
			return err
		}
		node, command := placed.Node, placed.Command
		switch {
		case command == nil:
			result.endless = placed.Tree.Traits.Endless
			if result.endless {
				defer release() // or no space would be given back for as long as it lasts
			}
			// Only queries take turns: a write that waited would hold up all others to its array.
			result.run.Ticket = s.engine.gate.NewTicket()
			defer result.run.Ticket.Return() // sorts are done by then, and the client may pause the rest
			return placed.Do(func() error { return result.open(binder, node) })
		case !command.Harmless:
			if err := mayWrite(ctx); err != nil {
				return err
			}
		}
		if len(command.Targets) == 0 {
			return result.carryOut(placed, nil)
		}
		release()
		return s.engine.data.Update(result.run.Context(), command.Targets, func(txn *store.Txn) error {
			// Bound again, the command sees every earlier write to its targets.
			_, placed, err := s.bind(result, txn.Snapshot(), placer, params, true)
			if err != nil {
				return err
			}
			return result.carryOut(placed, txn)
		})
	})
}

// bind makes the statement ready to run. Locked says that it holds the locks of its targets. Until it does, a write
// is bound only to learn what they are, and its subqueries wait.
func (s *Statement) bind(result *Result, snapshot *store.Snapshot, placer bind.Placer, params []array.Value, locked bool) (*bind.Binder, bind.Placement, error) {
	env := s.engine.environment(result.run.Context(), snapshot, &result.notices)
	env.Placer = placer
	binder := bind.New(env, params).AwaitingSubqueries()
	placed, err := s.parsed.bind(binder, func(written syntax.Node) (bind.Placement, error) {
		tree, err := binder.Statement(written)
		if err == nil && (locked || tree.Command == nil || len(tree.Command.Targets) == 0) {
			tree, err = tree.RunSubqueries(result.run, written)
		}
		if err != nil {
			return bind.Placement{}, err
		}
		return tree.Place()
	})
	return binder, placed, cmp.Or(err, result.notices.Err())
}

// carryOut runs a command.
func (r *Result) carryOut(placed bind.Placement, txn *store.Txn) error {
	return placed.Do(func() (err error) {
		r.outcome, err = placed.Command.Run(r.run, txn)
		return cmp.Or(r.notices.Err(), err) // in strict mode a doubt keeps the write from being committed
	})
}

// mostNotices keeps a statement that doubts each of its cells from flooding the client.
const mostNotices = 100

// start gives a statement its run and its result, and lets begin fill that in.
func (e *Engine) start(ctx context.Context, text string, begin func(*Result) error) (*Result, error) {
	if err := e.checkOpen(); err != nil {
		return nil, err
	}
	result := &Result{run: e.newRun(ctx, text)}
	result.notices = notice.Log{Strict: clientOf(ctx).Strict, Limit: mostNotices, Stop: result.run.Stop}
	if err := exec.Guard(func() error { return cmp.Or(begin(result), result.notices.Err()) }); err != nil {
		err = result.explain(err)
		result.Close()
		return nil, err
	}
	if result.columns == nil {
		result.Close()
	}
	return result, nil
}

// Column describes a column of a result.
type Column struct {
	Name                string
	Type                array.Type
	Dimension, Nullable bool
	// Count marks a uint64 that is a count, and so fits an int64.
	Count bool
	// Labels, if set, gives the text that stands for each of the column's int64 values.
	Labels *array.Labels
	// Low and High are the bounds of a dimension's positions.
	Low, High int64
	// Coords, if set, has the value at each of those positions. The column holds those values, except after [Result.KeepPositions].
	Coords     *array.Coords
	Properties array.Properties
}

// asPositions returns the columns as they are when those with coords hold positions.
func asPositions(columns []Column) []Column {
	columns = slices.Clone(columns)
	for i := range columns {
		if columns[i].Coords != nil {
			columns[i].Type = array.Int64
		}
	}
	return columns
}

func columnsOf(binder *bind.Binder, shape plan.Shape) ([]Column, error) {
	var columns []Column
	for _, i := range shape.Shown() {
		c := shape.Columns[i]
		labels, err := binder.LabelsOf(c)
		if err != nil {
			return nil, err
		}
		columns = append(columns, Column{
			Name: c.Name, Type: c.ShownType(), Dimension: i < shape.Rank, Nullable: c.Nullable, Count: c.Count, Labels: labels,
			Low: c.Low, High: c.High, Coords: c.Coords, Properties: c.Properties,
		})
	}
	return columns, nil
}
