package export

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/formats/npy"
	"arrayd/internal/lex"
)

func init() {
	register(&Format{Name: "npy", endings: []string{".npy"}, writeAt: writeNPY, isBinary: true})
}

// A box of more than freeCells must have a value in one cell of every maxSparseness.
const (
	freeCells     = 1 << 26
	maxSparseness = 100
)

// box is the dense array that a result fills.
type box struct {
	*job
	npy.Box
	attribute array.Attribute
}

func writeNPY(ctx context.Context, j *job, out *os.File) error {
	value, err := j.valueAttribute("")
	if err != nil {
		return err
	}
	b := &box{job: j, attribute: j.schema.Attrs[value]}
	b.Type = b.attribute.Type
	if err := b.measure(ctx); err != nil {
		return err
	}
	query := "project(drop_coords(" + j.query + "), " + lex.QuoteName(b.attribute.Name) + ")"
	return j.conn.Receive(ctx, query, func([]formats.Column) (formats.Sink, error) { return npy.NewSink(out, b.Box) })
}

// measure finds the shape: a dimension's declared length, or up to its last cell if it has no end.
func (b *box) measure(ctx context.Context) error {
	defer b.conn.Mute()() // the query gives its notices when it runs for its cells
	input, aggregates := b.query, "count("+lex.QuoteName(b.attribute.Name)+") as filled, count(*) as cells"
	for i, d := range b.schema.Dims {
		if d.Labels != "" {
			return fmt.Errorf("npy cannot hold the labels of the dimension %s: export as csv or parquet", d.Name)
		}
		if d.High == array.MaxCoordinate {
			// The dimension is taken by its place, since an attribute or another dimension may have its name.
			input = fmt.Sprintf("apply(cast(%s, ($_%d, export_dimension_%[2]d)), export_%[2]d, export_dimension_%[2]d)", input, i)
			aggregates += fmt.Sprintf(", max(export_%d) as high_%d", i, i)
		}
	}
	records, err := b.conn.Records(ctx, "aggregate("+input+", "+aggregates+")")
	if err != nil {
		return err
	}
	number := func(name string, ifNull int64) int64 {
		if n, err := strconv.ParseInt(records[0][name], 10, 64); err == nil {
			return n
		}
		return ifNull
	}
	if b.schema.Dataframe {
		b.Shape = []int64{number("cells", 0)}
	}
	for i, d := range b.schema.Dims {
		if d.High == array.MaxCoordinate {
			d.High = number(fmt.Sprint("high_", i), d.Low-1)
		}
		b.Shape, b.Low = append(b.Shape, d.High-d.Low+1), append(b.Low, d.Low)
	}
	return b.checkFilled(number("filled", 0))
}

func (b *box) checkFilled(filled int64) error {
	cells := 1.0
	for _, length := range b.Shape {
		cells *= float64(length)
	}
	switch {
	case cells > freeCells && cells > float64(filled)*maxSparseness:
		return fmt.Errorf("only %d of the %.0f cells of the shape %v have a value, too few for npy: use subarray, or export as parquet", filled, cells, b.Shape)
	case float64(filled) < cells && b.attribute.Type.Kind() != array.FloatKind:
		return fmt.Errorf("only %d of the %.0f cells of the shape %v have a value, and %s has no NaN for the rest: use subarray, or make %s a double",
			filled, cells, b.Shape, b.attribute.Type, b.attribute.Name)
	}
	b.IsFull = float64(filled) == cells
	return nil
}
