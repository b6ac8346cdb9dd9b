package maintenance

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/chunk"
)

// transform passes rows through a transform.
func (s *Step) transform(o *catalogue.Object, in *StreamBatch) error {
	p, err := s.edit(o)
	if err != nil {
		return err
	}
	rows, origins, err := RunHead(s.Execution, s.before.Binder(o), o, s.SourceShape(o), &in.Rows)
	if err != nil {
		return err
	}
	p.RowsIn, p.Clock = p.RowsIn+int64(rows.Len), max(p.Clock, in.clock)
	s.emitDerived(o, "", rows, in, origins)
	return s.fillOutbox(o, p)
}

// RunHead passes some rows of a stream through o's head. It returns the resulting attributes, in the order of the rows,
// and for each result the index of the row that it came from.
func RunHead(r *exec.Run, b *bind.Binder, o *catalogue.Object, shape plan.Shape, rows *chunk.Batch) (*chunk.Batch, []int32, error) {
	if rows.Len == 0 {
		return rows, nil, nil
	}
	head, from, err := analysis.BindTracedHead(b, o, shape, rows)
	if err != nil {
		return nil, nil, err
	}
	out, err := collect(r, plan.Valued(head), append(analysis.StreamedColumns(head.Shape()), from), exec.By(from))
	if err != nil || out.Len == 0 {
		return out, nil, err
	}
	last, first := len(out.Cols)-1, rows.Cols[0].Int(0)
	origins := make([]int32, out.Len)
	for i, number := range out.Cols[last].Ints {
		origins[i] = int32(number - first)
	}
	out.Cols = out.Cols[:last]
	return out, origins, nil
}
