package general

import (
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "summarize(array [, by_attribute:true] [, by_instance:true])",
		Help: "How an array is stored: its cells, bytes and chunks, and the least, mean and most cells and bytes in a chunk. By attribute, " +
			"the dimensions follow the attributes. For a query, it gives the cells and their bytes in memory.",
		Example:  "store(build(<v:int64>[i=0:99], i), A); project(summarize(A), att, count, chunks)",
		Keywords: []string{"by_attribute", "by_instance"},
		Traits:   traits.Inspection,
		Bind:     bindSummarize,
	})
}

func bindSummarize(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(1, 1)
	if err != nil {
		return nil, err
	}
	byAttribute, err := c.Flag(c.Keyword("by_attribute"))
	if err != nil {
		return nil, err
	}
	byInstance, err := c.Flag(c.Keyword("by_instance"))
	dims := []plan.Column{plan.Dimension("inst", 0, array.MaxCoordinate), plan.Dimension("attid", 0, array.MaxCoordinate)}
	attrs := attributes("att:string count:uint64 bytes:uint64 chunks:uint64 " +
		"min_count:uint64 avg_count:double max_count:uint64 min_bytes:uint64 avg_bytes:double max_bytes:uint64")
	for i := range attrs {
		attrs[i].Nullable, attrs[i].Count = true, attrs[i].Type == array.Uint64
	}
	return plan.Rows{Label: "summarize", Result: plan.NewShape(dims, attrs), Make: func(r *exec.Run) ([]row, error) {
		chunks, err := chunksOf(r, input)
		instances := map[int][]store.ChunkSummary{}
		if !byInstance || len(chunks) == 0 {
			instances[0], chunks = chunks, nil
		}
		for _, summary := range chunks {
			instances[summary.Instance] = append(instances[summary.Instance], summary)
		}
		var rows []row
		for _, instance := range slices.Sorted(maps.Keys(instances)) {
			rows = append(rows, summaryRows(input.Shape(), int64(instance), instances[instance], byAttribute)...)
		}
		return rows, err
	}}, err
}

// chunksOf describes the chunks of a stored array, or else runs the query and takes each
// part of it as a chunk.
func chunksOf(r *exec.Run, input plan.Node) ([]store.ChunkSummary, error) {
	if scan, ok := input.(*plan.Scan); ok && scan.IsWhole() {
		return scan.Cells.Summary(), nil
	}
	cells, err := plan.Input(input, plan.Request{Columns: input.Shape().All()}).Open(r)
	if err != nil {
		return nil, err
	}
	cells = cells.Coarsen(1 << 16)
	chunks := make([]store.ChunkSummary, cells.Parts)
	err = r.Drain(cells, func(read exec.Reader) func(int) error {
		return func(part int) error {
			summary := &chunks[part]
			summary.Bytes = make([]int64, len(input.Shape().Columns))
			return read(part, func(b *chunk.Batch) error {
				summary.Cells += int64(b.Len)
				for c := range b.Cols {
					summary.Bytes[c] += int64(b.Cols[c].Bytes())
				}
				return nil
			})
		}
	})
	return slices.DeleteFunc(chunks, func(summary store.ChunkSummary) bool { return summary.Cells == 0 }), err
}

func summaryRows(shape plan.Shape, instance int64, chunks []store.ChunkSummary, byAttribute bool) []row {
	width := len(shape.Columns)
	if !byAttribute {
		return []row{summaryRow(instance, 0, "all", chunks, plan.Span(0, width))}
	}
	var rows []row
	for i := range width {
		column := (i + shape.Rank) % width
		rows = append(rows, summaryRow(instance, int64(i), shape.Columns[column].Name, chunks, []int{column}))
	}
	return rows
}

func summaryRow(instance, id int64, name string, chunks []store.ChunkSummary, columns []int) row {
	cells, bytes := make([]int64, len(chunks)), make([]int64, len(chunks))
	for i, summary := range chunks {
		cells[i] = summary.Cells
		for _, c := range columns {
			bytes[i] += summary.Bytes[c]
		}
	}
	totals := row{number(instance), number(id), text(name), number(kernel.SumInts(cells)), number(kernel.SumInts(bytes)), number(int64(len(chunks)))}
	return slices.Concat(totals, spread(cells), spread(bytes))
}

// spread returns the least, the mean and the greatest.
func spread(values []int64) row {
	if len(values) == 0 {
		return row{{Null: 1}, {Null: 1}, {Null: 1}}
	}
	return row{number(slices.Min(values)), decimal(float64(kernel.SumInts(values)) / float64(len(values))), number(slices.Max(values))}
}
