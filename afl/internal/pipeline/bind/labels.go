package bind

import (
	"context"
	"errors"
	"sync"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// mostLabels is the most cells of an array that serves as labels, which are held in memory.
const mostLabels = 1 << 22

// LabelCache keeps the latest labels read from each array, since nearly every statement on
// a dataset needs the chromosomes'. The zero LabelCache is ready for concurrent use.
type LabelCache struct {
	mu      sync.Mutex
	entries map[string]cachedLabels
}

type cachedLabels struct {
	from   *store.Table
	labels *array.Labels
}

var noLabels = array.NewLabels(nil)

// LabelsOf returns a column's labels, or nil if it has none. If their array is gone, the
// column's numbers stand for themselves.
func (b *Binder) LabelsOf(column plan.Column) (*array.Labels, error) {
	switch column.Labels {
	case "":
		return nil, nil
	case array.Strands:
		return region.StrandLabels, nil
	}
	table, ok := b.Snapshot.Table(column.Labels)
	if !ok || !canLabel(table.Schema) {
		return noLabels, nil
	}
	return b.Labels.of(b.Context, table.ReadWhole())
}

func canLabel(schema array.Schema) bool {
	return len(schema.Dims) == 1 && schema.Attrs[0].Type == array.String
}

// checkLabels checks the labels clause of a column in a schema.
func (c *Call) checkLabels(at syntax.Node, column plan.Column) error {
	if column.Labels == "" {
		return nil
	}
	name := &syntax.Name{Name: column.Labels, At: at.Pos()}
	if _, ok := c.DerivedName(name); ok {
		return c.errNotStored(name)
	}
	source, err := c.shapeOf(name)
	if err == nil && (!canLabel(source.Schema()) || column.Type != array.Int64) {
		return c.Errorf(at, sqlerr.TypeMismatch,
			"%s cannot label %s: labels are for int64 columns, and come from an array with one dimension and a string as its first attribute",
			column.Labels, column.Name)
	}
	return err
}

func (c *LabelCache) of(ctx context.Context, table *store.Table) (*array.Labels, error) {
	c.mu.Lock()
	entry := c.entries[table.Name]
	c.mu.Unlock()
	if entry.from == table {
		return entry.labels, nil
	}
	labels, err := readLabels(ctx, table)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	const mostEntries = 64
	if c.entries == nil || len(c.entries) >= mostEntries {
		c.entries = map[string]cachedLabels{}
	}
	c.entries[table.Name] = cachedLabels{table, labels}
	return labels, nil
}

func readLabels(ctx context.Context, table *store.Table) (*array.Labels, error) {
	cells, err := table.At(0)
	if err != nil {
		return nil, err
	}
	if cells.Count() > mostLabels {
		return nil, sqlerr.New(sqlerr.OverLimit, "%s has %d labels; the limit is %d", table.Name, cells.Count(), mostLabels)
	}
	scan := cells.Scan(store.ScanOptions{Columns: plan.ShapeOf(table.Schema).Set(0, 1), Threads: 1, Context: ctx})
	read, texts := scan.NewReader(), make(map[int64]string, cells.Count())
	for part := range scan.Parts {
		err := read(part, func(b *chunk.Batch) error {
			for i := range b.Len {
				if !b.Cols[1].IsNull(i) {
					texts[b.Cols[0].Int(i)] = b.Cols[1].Text(i)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return array.NewLabels(texts), nil
}

// HasLabel looks in the stored arrays that the operands read, directly or through views.
func (t *Tree) HasLabel(labelArray string, number int64) (has, known bool) {
	for level := range t.All() {
		if definition, err := level.definition(); err == nil && definition != nil {
			viewHas, viewKnown := definition.HasLabel(labelArray, number)
			has, known = has || viewHas, known || viewKnown
		}
		scan, isScan := level.Node.(*plan.Scan)
		if !isScan || level.Reads == nil {
			continue
		}
		for c, column := range scan.Shape().Columns {
			if column.Labels == labelArray {
				has, known = has || hasValue(t.binder.Context, scan, c, number), true
			}
		}
	}
	return has, known
}

// hasValue reports whether a cell of a stored array has a number in a column. The blocks' bounds spare reading most of them.
// A failure to read counts as no, since the answer only decides a notice.
func hasValue(ctx context.Context, stored *plan.Scan, column int, number int64) (found bool) {
	equal, errFound := where.Between(column, number, number), errors.New("found")
	scan := stored.Cells.Scan(store.ScanOptions{Columns: stored.Shape().Set(column), Where: []*where.Condition{&equal}, Threads: 1, Context: ctx})
	read := scan.NewReader()
	for part := range scan.Parts {
		if err := read(part, func(*chunk.Batch) error { return errFound }); err != nil {
			return errors.Is(err, errFound)
		}
	}
	return false
}
