package general

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "store(array, name)",
		Help: "Makes a new version of the named array that holds only these cells, creating the array if need be. Columns match by position. " +
			"Where both have coords, cells are placed by their coords, and values past the array's last extend it.",
		Example:  "store(build(<v:int64>[i=0:2], i), A); store(filter(A, v > 0), A); scan(A)",
		Keywords: []string{"distribution", "etcomp"},
		Traits:   writeTraits,
		Naming:   bind.AfterTarget,
		Command:  func(c *bind.Call) (*bind.Command, error) { return bindWrite(c, store.Replace) },
	})
	bind.Register(bind.Operator{
		Signature: "insert(array, name)",
		Help: "Makes a new version of the named array in which these cells replace those at the same coordinates, and the rest stay. Like " +
			"store, it places cells by their coords and extends the array's coords, so it can append to a grid.",
		Example: "store(build(<v:int64>[i=0:2], 0), A); insert(filter(build(A, 7), i = 1), A); scan(A)",
		Traits:  writeTraits,
		Naming:  bind.AfterTarget,
		Command: func(c *bind.Call) (*bind.Command, error) { return bindWrite(c, store.Overwrite) },
	})
}

var writeTraits = traits.Traits{Purity: traits.Writes, Division: traits.Written{}, Cost: traits.Cost{Nanos: 50}}

func bindWrite(c *bind.Call, mode store.Mode) (*bind.Command, error) {
	if target, ok := c.DerivedName(c.Arg(1)); ok && len(c.Args) == 2 {
		if mode == store.Overwrite {
			return c.DerivedCommands.Insert(c, c.Args[0], target)
		}
		_, err := c.Table(target) // which says that it is no stored array
		return nil, err
	}
	source, err := c.Input(2, 2)
	if err != nil {
		return nil, err
	}
	return writeCommand(c, source, c.Args[1], mode)
}

// writeCommand returns the command that writes source to the array that target names.
func writeCommand(c *bind.Call, source plan.Node, target syntax.Node, mode store.Mode) (*bind.Command, error) {
	name, err := c.Target(target)
	if err != nil {
		return nil, err
	}
	if shape := source.Shape(); shape.Dataframe && !slices.Equal(shape.Schema().Dims, expr.DataframeDims()) {
		// It hides the dimensions of other cells, whereas a stored dataframe numbers its rows. Only the server can do that.
		source, c.Traits.Division = unpacked(source, shape.Shown(), plan.NewDataframe(shape.Attrs())), traits.OnServer{}
	}
	if _, exists := c.Snapshot.Table(name); exists || mode == store.Overwrite {
		table, err := c.Table(target)
		if err != nil {
			return nil, err
		}
		if mode == store.Overwrite && (table.Schema.Dataframe || source.Shape().Dataframe) {
			return nil, c.Errorf(target, sqlerr.WrongObjectKind, "a dataframe has no coordinates to insert at")
		}
		if err := write.CheckFit(source.Shape(), table); err != nil {
			return nil, err
		}
		switch placing, err := write.Place(source.Shape().Schema().Dims, table.Schema); {
		case c.Describing(): // the coords may be parameters
		case err != nil:
			return nil, err
		case placing.Moves():
			c.Traits.Division = traits.OnServer{}
		}
		given, stored := source.Shape().Columns, plan.ShapeOf(table.Schema).Columns
		for i := range min(len(given), len(stored)) {
			c.DoubtLabels(given[i], stored[i])
		}
		c.DoubtPositions(given, stored,
			fmt.Sprintf("To pair them by name, write %s(redimension(..., %s), %[2]s).", c.Syntax.Name, target))
	}
	doubtShadows(c, source.Shape())
	return &bind.Command{Targets: []string{name}, Source: source, Run: func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		written, err := write.Node(r, txn, name, mode, source)
		return write.Outcome(written), err
	}}, nil
}

// doubtShadows doubts storing an attribute that was computed under a dimension's name. Expressions,
// region operators and export take such an attribute for the coordinate, but a write does not.
func doubtShadows(c *bind.Call, source plan.Shape) {
	if source.Dataframe {
		return
	}
	remedy := "redimension"
	if region.HasDimensions(source.Names(plan.Span(0, source.Rank))) {
		remedy = "region_slop(..., 0, 0), or write them with store_dataset"
	}
	for _, attr := range source.Attrs() {
		if attr.Computed && !attr.CopiesDimension && source.Index(attr.Name) < source.Rank {
			c.Notices.Doubt(fmt.Sprintf("%s keeps the dimension %s as it was, and the attribute %[2]s under another name. To move the cells, first pass them through %s.",
				c.Syntax.Name, attr.Name, remedy))
			return
		}
	}
}
