package plan

import (
	"fmt"
	"slices"
	"strconv"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

// Scan is the node that reads one version of a stored array. Storage applies its
// conditions, skipping the blocks that cannot meet them.
type Scan struct {
	Table *store.Table
	Cells *store.Cells

	shape      Shape
	conditions []where.Condition
	shortcuts  block.Shortcuts
}

// NewScan returns a scan of a version, or of the latest for 0.
func NewScan(table *store.Table, version int64) (Node, error) {
	cells, err := table.At(version)
	if err != nil {
		return nil, err
	}
	return ScanOf(table, cells), nil
}

// ScanOf returns a scan of some of a table's cells.
func ScanOf(table *store.Table, cells *store.Cells) Node {
	return &Scan{Table: table, Cells: cells, shape: withCountOrigins(ShapeOf(table.Schema).Qualified(table.Name))}
}

// withCountOrigins restores what a stored array does not record. Regions with the attributes count
// and count_2 were counted twice, as by a map of merged regions, and the later count is the result's own.
func withCountOrigins(shape Shape) Shape {
	const usualName = "count"
	first := shape.Index(usualName)
	if first < shape.Rank || !region.HasDimensions(shape.Names(Span(0, shape.Rank))) {
		return shape
	}
	for n, earlier := 2, first; ; n++ {
		later := shape.Index(usualName + "_" + strconv.Itoa(n))
		if later < earlier {
			return shape
		}
		shape.Columns[earlier].Inherited = true
		shape.Columns[first].Displaced = shape.Columns[later].Name
		shape.Columns[later].DefaultName = usualName
		earlier = later
	}
}

// Shape returns the array's, with its name as a qualifier.
func (s *Scan) Shape() Shape { return s.shape }

// IsWhole reports whether the scan has no conditions.
func (s *Scan) IsWhole() bool { return len(s.conditions) == 0 }

// Count implements [Counter].
func (s *Scan) Count() (most int64, exact bool) { return s.Cells.Estimate(), s.IsWhole() }

// Conditions returns those that it has taken on. The caller must not change them.
func (s *Scan) Conditions() []where.Condition { return s.conditions }

// Push takes on any condition, up to a number. One on the name or value of metadata becomes a lookup of
// its hashes as well.
func (s *Scan) Push(c where.Condition) (Node, bool) {
	const mostConditions = 256 // each costs a copy of those before it
	if len(s.conditions) >= mostConditions {
		return nil, false
	}
	narrowed := *s
	narrowed.conditions = slices.Clone(s.conditions)
	if c.Type == array.String && region.IsMetadata(s.Table.Schema) {
		firsts, seconds := make([]int64, len(c.Texts)), make([]int64, len(c.Texts))
		for i, text := range c.Texts {
			firsts[i], seconds[i] = array.Hash(text)
		}
		hash := region.HashOf(c.Column)
		narrowed.conditions = append(narrowed.conditions, where.OneOf(hash, firsts), where.OneOf(hash+1, seconds))
	}
	narrowed.conditions = append(narrowed.conditions, c)
	return &narrowed, true
}

// WithoutBlocks offers take the index entry of each block that the scan would give all of, in a fixed
// order. It returns a scan without the blocks that were taken.
func (s *Scan) WithoutBlocks(take func(*block.Info) bool) *Scan {
	rest := *s
	rest.Cells = s.Cells.WithoutBlocks(where.Pointers(s.conditions), take)
	return &rest
}

// CanOrder accepts row-major order, if the array's chunks make that cheap.
func (s *Scan) CanOrder(order exec.Order) bool {
	_, ok := s.asRowMajor(order)
	return ok && s.Cells.CanOrder()
}

// asRowMajor reports whether row-major order gives the order asked, in which dimensions
// that a condition fixes may be left out. It returns the leading dimensions that make up
// the order's whole groups.
func (s *Scan) asRowMajor(order exec.Order) (whole int, ok bool) {
	d := 0
	for k, key := range order.Keys {
		for d < s.shape.Rank && key.Column != d && s.fixes(d) {
			d++
		}
		if d < s.shape.Rank && key != (exec.Key{Column: d}) {
			return 0, false
		}
		d = min(d+1, s.shape.Rank)
		if k < order.Whole {
			whole = d
		}
	}
	return whole, true
}

func (s *Scan) fixes(dim int) bool {
	return slices.ContainsFunc(s.conditions, func(c where.Condition) bool {
		return c.Column == dim && len(c.Ints) == 1 && c.Ints[0].Low == c.Ints[0].High
	})
}

// Plan implements [Node].
func (s *Scan) Plan(want Request) *Step {
	options := store.ScanOptions{Columns: want.Columns, RowMajor: len(want.Order.Keys) > 0, Stats: new(store.ScanStats)}
	options.Whole, _ = s.asRowMajor(want.Order)
	options.Where, options.Shortcuts = where.Pointers(s.conditions), s.shortcuts
	return &Step{
		Label: s.label(want),
		Start: func(r *exec.Run) (exec.Stream, error) {
			options.Threads, options.Context = r.Threads, r.Context()
			scan := s.Cells.Scan(options)
			return exec.Stream{Parts: scan.Parts, NewReader: scan.NewReader}.Wrap(func(read exec.Reader) exec.Reader {
				return func(part int, emit exec.Emit) error {
					cells := 0
					defer func() { r.CellsRead.Add(int64(cells)) }()
					return read(part, func(b *chunk.Batch) error {
						cells += b.Len
						return emit(b)
					})
				}
			}), nil
		},
		Note: func() string {
			stats := options.Stats
			return fmt.Sprintf("blocks read=%d skipped=%d, pieces read=%d skipped=%d",
				stats.BlocksRead.Load(), stats.BlocksSkipped.Load(), stats.PiecesRead.Load(), stats.PiecesSkipped.Load())
		},
	}
}

func (s *Scan) label(want Request) string {
	label := fmt.Sprintf("scan %s@%d %v", s.Table.Name, s.Cells.Version(), s.shape.Names(want.Columns.List()))
	if len(s.conditions) > 0 {
		label += " where " + s.shape.DescribeConditions(s.conditions...)
	}
	if len(want.Order.Keys) > 0 {
		label += " in row-major order"
	}
	return label
}

// Extent returns the corners of the box that the cells of a [Scan] fill. For a scan without cells,
// and for any other node, the lows are the greatest coordinate and the highs the least.
func Extent(n Node) (low, high []int64) {
	if scan, ok := n.(*Scan); ok {
		if low, high, ok := scan.Cells.Bounds(); ok {
			return low, high
		}
	}
	rank := n.Shape().Rank
	return slices.Repeat([]int64{array.MaxCoordinate}, rank), slices.Repeat([]int64{-array.MaxCoordinate}, rank)
}
