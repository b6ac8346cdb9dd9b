package genomics

import (
	"maps"
	"strconv"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/regiontext"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// isRegionText reports whether an argument gives regions as a string, in the form of the package regiontext.
func isRegionText(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Param:
		return true
	case *syntax.Literal:
		return n.Value.Type == array.String
	}
	return false
}

// regionTexts binds the arguments of one call that give regions as text.
//
// A text may name chromosomes that the database has never seen, and only a load can give those lasting numbers. Here they
// get numbers that mean nothing outside the call. So only an operator whose result has no chromosomes may take a text.
type regionTexts struct {
	call *bind.Call
	// beside is the operand whose names for chromosomes the texts use.
	beside operand
	// unseen has the numbers of the names that its labels lack. They count down from the greatest coordinate.
	unseen map[string]int64
}

// bind returns the regions of a text, as sample 1 on no strand. Messages call them by the given name.
func (t *regionTexts) bind(n syntax.Node, name string) (operand, error) {
	text, err := t.call.Text(n)
	if err != nil {
		return operand{}, err
	}
	var chrs, lefts, rights []int64
	var latest string
	var chr int64
	err = regiontext.Parse(text, func(chromosome string, left, right int64) (err error) {
		if chromosome != latest {
			latest = chromosome
			chr, err = t.numberOf(chromosome)
		}
		chrs, lefts, rights = append(chrs, chr), append(lefts, left), append(rights, right)
		return err
	})
	if err != nil {
		return operand{}, t.call.Errorf(n, sqlerr.Code(err), "in %s, %v", name, err)
	}
	cells := newRegions(group{sid: 1}, region.Unstranded, lefts, rights)
	cells.Cols[region.Chr] = integers(chrs)
	node := givenRegions{label: name, shape: t.beside.resultShape(), cells: cells}
	return operand{node: node, nodeShape: node.shape, operator: t.beside.operator, text: name, labels: t.beside.labels}, nil
}

func (t *regionTexts) numberOf(chromosome string) (int64, error) {
	if t.beside.labels == nil {
		number, err := strconv.ParseInt(chromosome, 10, 62)
		if err != nil {
			return 0, sqlerr.New(sqlerr.BadArgument, "a chromosome is named %.40q, but those of %s have only numbers", chromosome, t.beside.text)
		}
		return number, nil
	}
	if number, known := t.beside.labels.Number(chromosome); known {
		return number, nil
	}
	if t.unseen == nil {
		t.unseen = map[string]int64{}
	}
	if _, known := t.unseen[chromosome]; !known {
		t.unseen[chromosome] = array.MaxCoordinate - int64(len(t.unseen))
	}
	return t.unseen[chromosome], nil
}

// shareLabels gives the call's operands labels that have the unseen names too, for messages and for comparing spellings.
func (t *regionTexts) shareLabels(operands ...*operand) {
	if len(t.unseen) == 0 {
		return
	}
	numbers := maps.Clone(t.unseen)
	for _, name := range t.beside.labels.Texts() {
		numbers[name], _ = t.beside.labels.Number(name)
	}
	names := make(map[int64]string, len(numbers))
	for name, number := range numbers {
		names[number] = name
	}
	labels := array.NewLabels(names)
	for _, o := range operands {
		if o.labels != nil {
			o.labels = labels
		}
	}
}

// givenRegions is the node of a text's regions. They are in no order, and equal ones are not told apart by x.
type givenRegions struct {
	label string
	shape plan.Shape
	cells *chunk.Batch
}

func (n givenRegions) Shape() plan.Shape { return n.shape }

func (n givenRegions) Plan(plan.Request) *plan.Step {
	return &plan.Step{Label: n.label + ", as text", Start: func(*exec.Run) (exec.Stream, error) { return exec.Of(n.cells), nil }}
}
