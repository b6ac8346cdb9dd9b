package genomics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "example(name)",
		Help: "A few regions on which to try an operator, without loading or storing anything. The names are peaks (three samples, " +
			"whose cell and target are in peaks_meta), genes (BED12) and sizes. All lie on one chromosome of 1,000 bases, numbered 1.",
		Example: "example(peaks)",
		Traits:  traits.Traits{Purity: traits.Pure, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 2}},
		Bind:    bindExample,
	})
}

// exampleArray is one of the arrays that example gives.
type exampleArray struct {
	shape plan.Shape
	// cells is in row-major order. A value is an int, a float64 or a string.
	cells [][]any
}

var examples = map[string]exampleArray{
	"peaks": {exampleRegions(nullable("score", array.Double), nullable("peak", array.Int64)), [][]any{
		{1, 1, 100, 300, 0, 0, 9.0, 120}, {1, 1, 550, 700, 0, 0, 4.0, 50},
		{2, 1, 200, 400, 0, 0, 6.0, 60}, {2, 1, 350, 450, 0, 0, 2.0, 50},
		{3, 1, 250, 350, 0, 0, 5.0, 40}, {3, 1, 650, 850, 0, 0, 7.0, 100},
	}},
	"peaks_meta": {metadataListShape, [][]any{
		{1, 0, "cell", "K562"}, {1, 1, "sample", "K562.CTCF"}, {1, 2, "target", "CTCF"},
		{2, 0, "cell", "HepG2"}, {2, 1, "sample", "HepG2.CTCF"}, {2, 2, "target", "CTCF"},
		{3, 0, "cell", "K562"}, {3, 1, "sample", "K562.YY1"}, {3, 2, "target", "YY1"},
	}},
	"genes": {exampleRegions(nullable("name", array.String), nullable("blockSizes", array.String), nullable("blockStarts", array.String)), [][]any{
		{1, 1, 280, 500, region.Forward, 0, "geneA", "50,70", "0,150"}, {1, 1, 750, 950, region.Reverse, 0, "geneB", "200", "0"},
	}},
	"sizes": {exampleRegions(nullable("name", array.String)), [][]any{{1, 1, 0, 1000, 0, 0, "1"}}},
}

func nullable(name string, t array.Type) plan.Column {
	return plan.Column{Name: name, Type: t, Nullable: true}
}

// exampleRegions has chromosomes without labels, since a new database knows none.
func exampleRegions(attrs ...plan.Column) plan.Shape {
	shape := plan.NewShape(regionDims, attrs)
	shape.Columns[region.Chr].Labels = ""
	return shape
}

func bindExample(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	name, err := c.Name(c.Args[0])
	if err != nil {
		return nil, err
	}
	example, exists := examples[name]
	if !exists {
		names := slices.Sorted(maps.Keys(examples))
		return nil, c.Errorf(c.Args[0], sqlerr.BadArgument, "there is no example %s", name).
			WithHint(cmp.Or(sqlerr.Suggest(name, names), "There are "+strings.Join(names, ", ")+"."))
	}
	if metadataName := name + "_meta"; examples[metadataName].cells != nil {
		metadata := callOf(c, c.Syntax.Name, &syntax.Name{Name: metadataName, At: c.Syntax.At})
		c.SetSamples(func() (bind.Samples, error) { return bind.Samples{Metadata: metadata, Roster: metadata}, nil })
	}
	return plan.Rows{Label: "example " + name, Result: example.shape, Make: example.rows}, nil
}

func (e exampleArray) rows(*exec.Run) ([][]array.Value, error) {
	rows := make([][]array.Value, len(e.cells))
	for i, cell := range e.cells {
		for _, value := range cell {
			var v array.Value
			switch value := value.(type) {
			case int:
				v.Int = int64(value)
			case float64:
				v.Float = value
			case string:
				v.Text = value
			}
			rows[i] = append(rows[i], v)
		}
	}
	return rows, nil
}
