package genomics

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
	"arrayd/internal/notice"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_annotate(regions, genes [, promoter:(up, down)])",
		Help: "Adds to each region the gene_name and gene_id of the nearest transcription start, its tss_distance, and a class. Genes is a " +
			"loaded GTF, GFF3 or BED. The distance is 0 if the region has the start's base, else the gap plus 1, and negative upstream of the " +
			"gene, with . read as +. If starts tie, the lowest wins, then the first by strand (., +, -), name and id. On a chromosome " +
			"without genes the name, id and distance are null. The class is the first of 'promoter', 'exon' and 'intron' that the region " +
			"overlaps in any transcript, which need not be the nearest, or else 'intergenic'. A promoter has the distances from -up to down, " +
			"by default (2000, 200). A transcript without a row of its own spans its exons. A gene without transcripts counts as one, and one " +
			"without exons, as in BED6, is all exon. If a gene has only a name or an id, that serves as both.",
		Example:  "region_annotate(example(peaks), example(genes), promoter:(50, 10))",
		Keywords: []string{"promoter"},
		Traits:   traits.Traits{Purity: traits.Pure, RowByRow: traits.First, Division: traits.CellByCell{}, Cost: traits.Cost{Nanos: 80}, Samples: traits.First},
		Bind:     bindAnnotate,
	})
}

// The attributes that region_annotate adds, counting from the first.
const (
	geneNameAttr = iota
	geneIDAttr
	tssDistanceAttr
	classAttr
)

var annotationAttrs = []plan.Column{
	geneNameAttr:    {Name: "gene_name", Type: array.String, Nullable: true},
	geneIDAttr:      {Name: "gene_id", Type: array.String, Nullable: true},
	tssDistanceAttr: {Name: "tss_distance", Type: array.Int64, Nullable: true},
	classAttr:       {Name: "class", Type: array.String},
}

// annotate is the node of region_annotate. Its genes are not pooled as other second operands are, since
// their index is far smaller than their rows: a GTF has ten or more of those for each transcript.
type annotate struct {
	a        operand
	genes    annotation
	promoter promoterWindow
	shape    plan.Shape
	notices  *notice.Log
	// narrowed means that only some chromosomes' genes are read.
	narrowed bool
}

func bindAnnotate(c *bind.Call) (_ plan.Node, err error) {
	n := annotate{notices: c.Notices}
	if n.a, err = bindFirst(c, 2, 2); err != nil {
		return nil, err
	}
	if n.genes, err = bindAnnotation(c, &n.a, c.Args[1]); err != nil {
		return nil, err
	}
	n.shape = plan.NewShape(n.a.shape().Dims(), n.a.shape().Attrs(), annotationAttrs).Disambiguated()
	n.promoter, err = bindPromoter(c)
	return n, err
}

func bindPromoter(c *bind.Call) (window promoterWindow, err error) {
	arg := c.Keyword("promoter")
	if arg == nil {
		return promoterWindow{up: 2000, down: 200}, nil
	}
	sides := bind.Items(arg)
	if len(sides) != 2 {
		return window, c.Misuse(arg, "promoter takes the bases upstream and downstream of a start, as in promoter:(2000, 200); got %s", bind.Excerpt(arg))
	}
	if window.up, err = bindBases(c, sides[0], "up"); err != nil {
		return window, err
	}
	window.down, err = bindBases(c, sides[1], "down")
	return window, err
}

func (n annotate) Shape() plan.Shape { return n.shape }

func (n annotate) CanOrder(order exec.Order) bool {
	return isRowMajor(order) && plan.CanOrder(n.a.node, order)
}

func (n annotate) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= n.a.width() {
		return nil, false
	}
	n.a = n.a.where(c)
	if c.Column == region.Chr {
		n.genes.operand, n.narrowed = n.genes.where(c), true
	}
	return n, true
}

func (n annotate) Plan(want plan.Request) *plan.Step {
	step := &plan.Step{Label: "region_annotate", Inputs: []*plan.Step{n.a.input(want.Columns[:n.a.width()], want.Order), n.genes.plan()}}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		memory := r.Memory.Share()
		models, err := n.genes.read(r, step.Inputs[1], memory)
		if err != nil {
			return exec.Stream{}, err
		}
		n.noteGaps(models)
		indexes, err := n.index(r, models)
		if err != nil {
			return exec.Stream{}, err
		}
		in, err := step.Inputs[0].Open(r)
		out := in.Through(func() exec.Stage { return n.newStage(indexes, want.Columns[n.a.width():]) })
		out.Release = func() {
			in.Close()
			memory.GiveAll()
		}
		return out, err
	}
	return step
}

// noteGaps tells the user if the genes cannot give all the classes.
func (n annotate) noteGaps(models map[int64]*geneModels) {
	var hasTranscripts, hasExons bool
	for _, m := range models {
		hasTranscripts, hasExons = hasTranscripts || len(m.transcripts) > 0, hasExons || m.spliced
	}
	switch {
	case len(models) == 0 || hasExons || n.narrowed:
	case hasTranscripts:
		n.notices.Inform(fmt.Sprintf("region_annotate: %s has no exons, so each gene counts as one exon, and no region is in an intron.", n.genes.text))
	default:
		n.notices.Doubt(fmt.Sprintf("region_annotate: no feature of %s is a gene, a transcript or an exon. "+
			"To take every row as a gene, leave that attribute out with discard(..., feature).", n.genes.text))
	}
}

// noteNoGenes tells the user that a region is intergenic only because its chromosome has no genes.
// Annotations often leave out scaffolds and the mitochondrion, so those are no cause for doubt.
func (n annotate) noteNoGenes(chr int64) {
	name := n.a.chromosomeName(chr)
	tell, places := n.notices.Doubt, "chromosomes"
	if ucsc := chromosome.UCSC(name); ucsc == chromosome.Ensembl(name) || ucsc == "chrM" {
		tell, places = n.notices.Inform, "scaffolds or the mitochondrion"
	}
	tell(fmt.Sprintf("region_annotate: %s has regions on %s where %s has no gene. They are all called intergenic, and their tss_distance is null. "+
		"To leave them out, filter the regions by chr.", n.a.text, places, n.genes.text))
}

func (n annotate) index(r *exec.Run, models map[int64]*geneModels) (map[int64]*geneIndex, error) {
	chromosomes, indexes := slices.Collect(maps.Keys(models)), map[int64]*geneIndex{}
	for _, chr := range chromosomes {
		indexes[chr] = new(geneIndex)
	}
	return indexes, r.Parallel(len(chromosomes), func() func(int) error {
		return func(i int) error {
			*indexes[chromosomes[i]] = *newGeneIndex(models[chromosomes[i]], n.promoter)
			return nil
		}
	})
}

// newStage returns a stage that appends the wanted ones of [annotationAttrs].
func (n annotate) newStage(indexes map[int64]*geneIndex, wanted plan.ColumnSet) exec.Stage {
	var flat flattener
	var out chunk.Batch
	added, noGenes := make([]chunk.Vector, len(annotationAttrs)), new(geneIndex)
	lastNoted := int64(math.MinInt64)
	wantsNearest := slices.Contains(wanted[:classAttr], true)
	return func(in *chunk.Batch, emit exec.Emit) error {
		for i, attr := range annotationAttrs {
			added[i].Reset(attr.Type, in.Len)
		}
		regions := flat.regions(in, false)
		for from, to := range runsOf(in, region.Chr) {
			chr := in.Cols[region.Chr].Int(from)
			index := indexes[chr]
			if index == nil {
				index = noGenes
			}
			if len(index.starts) == 0 && wanted[classAttr] && chr != lastNoted {
				lastNoted = chr
				n.noteNoGenes(chr)
			}
			for i := from; i < to; i++ {
				r := stretch{regions.Lefts[i], regions.Rights[i]}
				if wantsNearest {
					setNearest(added, i, index, r)
				}
				if wanted[classAttr] {
					added[classAttr].Texts[i] = index.classOf(r)
				}
			}
		}
		out.Len, out.Cols = in.Len, append(append(out.Cols[:0], in.Cols...), added...)
		return emit(&out)
	}
}

// setNearest sets cell i of the attributes that describe the start nearest to a region.
func setNearest(added []chunk.Vector, i int, index *geneIndex, r stretch) {
	gene, distance := index.nearest(r)
	var names geneNames
	if gene != nil {
		names = gene.geneNames
	}
	added[geneNameAttr].Texts[i], added[geneIDAttr].Texts[i], added[tssDistanceAttr].Ints[i] = names.name, names.id, distance
	if names.name == "" {
		added[geneNameAttr].SetNull(i, 0)
		added[geneIDAttr].SetNull(i, 0)
	}
	if gene == nil {
		added[tssDistanceAttr].SetNull(i, 0)
	}
}
