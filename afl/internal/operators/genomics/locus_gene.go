package genomics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/description"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// geneLocus is the node of a locus that is given by a gene's name.
type geneLocus struct {
	a     operand
	genes annotation
	name  string
}

// genePlaces is the bases of a gene's transcripts on each chromosome. A gene may have copies on several, or far apart on one.
type genePlaces map[int64]coveredBases

// bindNamedGenes is [bindAnnotation] for genes that must have names or ids.
func bindNamedGenes(c *bind.Call, a *operand, n syntax.Node) (annotation, error) {
	genes, err := bindAnnotation(c, a, n)
	if err == nil && genes.nameOrID() < 0 {
		err = c.Errorf(n, sqlerr.NoSuchColumn, "%s has no string attribute that names its genes", genes.text).WithHint("Call one gene_name, gene_id or name.")
	}
	return genes, err
}

func (n geneLocus) Shape() plan.Shape { return n.a.shape() }

func (n geneLocus) CanOrder(order exec.Order) bool { return plan.CanOrder(n.a.node, order) }

func (n geneLocus) Push(c where.Condition) (plan.Node, bool) {
	n.a = n.a.where(c)
	return n, true
}

// Plan plans the regions again once the gene's place is known, so that storage skips the others.
func (n geneLocus) Plan(want plan.Request) *plan.Step {
	step := &plan.Step{Label: "locus " + lex.QuoteString(n.name), Inputs: []*plan.Step{plan.Input(n.a.node, want), n.rowsWithName().plan()}}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		places, err := n.lookUp(r, step)
		if err != nil {
			return exec.Stream{}, err
		}
		return step.Replan(0, plan.Input(n.regionsAt(places), want)).Open(r)
	}
	return step
}

// span is the [bind.LocusFinder] of a gene. One that has copies on several chromosomes has no span.
func (n geneLocus) span(r *exec.Run) (locus *description.Locus, err error) {
	places, err := n.lookUp(r, n.Plan(plan.Request{Columns: n.Shape().Set()}))
	if err != nil || len(places) > 1 {
		return nil, err
	}
	for chr, bases := range places {
		locus = &description.Locus{Chr: n.genes.chromosomeName(chr), Left: bases[0].left, Right: bases[len(bases)-1].right}
	}
	return locus, nil
}

// rowsWithName returns the rows of the annotation that have the gene's name themselves, which storage finds quickly.
func (n geneLocus) rowsWithName() annotation {
	some := n.genes
	some.operand = some.where(where.Condition{Column: n.genes.nameOrID(), Type: array.String, Texts: []string{n.name}})
	return some
}

// nameOrID returns the column that best names a row, or -1.
func (g annotation) nameOrID() int {
	if g.name >= 0 {
		return g.name
	}
	return g.id
}

// lookUp finds the gene among the rows with its name. Failing that it reads all the genes, for one with such an id, or for a suggestion.
func (n geneLocus) lookUp(r *exec.Run, step *plan.Step) (genePlaces, error) {
	memory := r.Memory.Share()
	defer memory.GiveAll()
	models, err := n.rowsWithName().read(r, step.Inputs[1], memory)
	if places := placesOf(models, func(geneNames) bool { return true }); err != nil || len(places) > 0 {
		return places, err
	}
	if models, err = n.genes.read(r, step.Replan(1, n.genes.plan()), memory); err != nil {
		return nil, err
	}
	known := map[string]bool{}
	places := placesOf(models, func(gene geneNames) bool {
		known[gene.name], known[gene.id] = true, true
		return gene.name == n.name || gene.id == n.name
	})
	if len(places) > 0 {
		return places, nil
	}
	suggestion := sqlerr.Suggest(n.name, slices.Sorted(maps.Keys(known)))
	return nil, sqlerr.New(sqlerr.BadArgument, "locus: %s has no gene with the name or id %s", n.genes.text, lex.QuoteString(n.name)).
		WithHint(cmp.Or(suggestion, fmt.Sprintf("limit(%s, 5) shows what its genes are called.", n.genes.text)))
}

func placesOf(models map[int64]*geneModels, isWanted func(geneNames) bool) genePlaces {
	places := genePlaces{}
	for chr, m := range models {
		var spans []stretch
		for _, t := range m.transcripts {
			if isWanted(t.gene) {
				spans = append(spans, t.stretch)
			}
		}
		if spans != nil {
			places[chr] = basesCoveredBy(spans)
		}
	}
	return places
}

// regionsAt returns the regions that overlap the places. Storage gets a box around those.
func (n geneLocus) regionsAt(places genePlaces) plan.Node {
	var chromosomes []int64
	box := stretch{left: array.MaxCoordinate}
	for chr, bases := range places {
		chromosomes = append(chromosomes, n.a.spellingsOf(chr)...)
		box = stretch{min(box.left, bases[0].left), max(box.right, bases[len(bases)-1].right)}
	}
	boxed := n.a.where(where.OneOf(region.Chr, chromosomes), where.Between(region.Left, math.MinInt64, box.right-1), where.Between(region.Right, box.left+1, math.MaxInt64))
	return plan.Filter{
		Input: boxed.node, Label: "filter by the gene's transcripts", Reads: []int{region.Chr, region.Left, region.Right},
		NewSelector: func() plan.Selector {
			var kept []int32
			watch := n.a.newNameWatcher()
			return func(b *chunk.Batch) ([]int32, error) {
				watch(b)
				kept = kept[:0]
				for from, to := range runsOf(b, region.Chr) {
					bases := places[b.Cols[region.Chr].Int(from)]
					for i := from; i < to; i++ {
						if bases.overlaps(stretch{b.Cols[region.Left].Int(i), b.Cols[region.Right].Int(i)}) {
							kept = append(kept, int32(i))
						}
					}
				}
				return kept, nil
			}
		},
	}
}

// spellingsOf returns a chromosome and those that only spell its name differently. Reading those too lets them draw their notice.
func (o operand) spellingsOf(chr int64) []int64 {
	alike := []int64{chr}
	for other := range o.respelled {
		if other != chr && chromosome.UCSC(o.labels.Text(other)) == chromosome.UCSC(o.labels.Text(chr)) {
			alike = append(alike, other)
		}
	}
	return alike
}
