package runs

import (
	"cmp"
	"slices"
	"sort"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/where"
)

// Pages returns a run of integers as pages. Those of an array are its blocks, and a record has none.
func Pages(from Storage, run Descriptor, shape plan.Shape) plan.PagedRun {
	return pagedRun{Read(from, run, shape, 0).(reader)}
}

type pagedRun struct{ reader }

func (n pagedRun) Rows() int64 { return n.run.Rows }

func (n pagedRun) Pages(r *exec.Run) ([]plan.Page, error) {
	if n.table == nil {
		return nil, nil
	}
	cells, err := n.table.At(0)
	if err = cmp.Or(err, n.check(n.table.Schema.Types()[1:])); err != nil {
		return nil, err
	}
	var pages []plan.Page
	width := len(n.shape.Columns)
	unsummed := cells.WithoutBlocks(nil, func(info *block.Info) (summed bool) {
		values := make([]int64, 2*width)
		page := plan.Page{End: info.Last[0] + 1, Highs: values[:width], Sums: values[width:]}
		summed = true
		for c := range width {
			sum, known := info.Sum(c + 1)
			page.Highs[c], page.Sums[c], summed = info.Columns[c+1].Max().Int, sum.Int, summed && known
		}
		pages = append(pages, page)
		if !summed {
			clear(page.Sums)
		}
		return summed
	})
	slices.SortFunc(pages, func(a, b plan.Page) int { return cmp.Compare(a.End, b.End) })
	return pages, addSums(r, pages, plan.ScanOf(n.table, unsummed))
}

// addSums adds some of a run's cells to the sums of their pages. The index has no sums for a small block.
func addSums(r *exec.Run, pages []plan.Page, cells plan.Node) error {
	stream, err := cells.Plan(plan.Request{Columns: cells.Shape().All()}).Open(r)
	if err != nil || stream.Parts == 0 {
		return err
	}
	return stream.Coarsen(1).NewReader()(0, func(b *chunk.Batch) error {
		for i, at := 0, 0; i < b.Len; i++ {
			if place := b.Cols[0].Int(i); i == 0 || place >= pages[at].End {
				at = sort.Search(len(pages), func(p int) bool { return pages[p].End > place })
			}
			for c := range pages[at].Sums {
				pages[at].Sums[c] += b.Cols[c+1].Int(i)
			}
		}
		return nil
	})
}

func (n pagedRun) From(r *exec.Run, place int64) (exec.Stream, error) {
	if n.table == nil {
		return n.Plan(plan.Request{Columns: n.shape.All()}).Open(r)
	}
	n.conditions = []*where.Condition{new(where.Between(0, place, array.MaxCoordinate))}
	return n.scan(r, n.shape.All())
}
