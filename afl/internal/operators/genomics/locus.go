package genomics

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/description"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "locus(regions, 'chr7:55,019,017-55,211,628' or 'EGFR' [, genes:annotation])",
		Help: "Keeps the regions that overlap a range written as in a genome browser, where bases count from 1 and both ends are included. " +
			"'chr7:55019017' is one base, and 'chr7' the whole chromosome. With genes, a loaded GTF, GFF3 or BED, any other text is the name " +
			"or id of a gene, and the regions are those that overlap its transcripts, introns included.",
		Keywords: []string{"genes"},
		Example:  "locus(example(peaks), '1:301-340')",
		Traits:   traits.Whole.WithSamples(traits.First),
		Bind:     bindLocus,
	})
}

// boxPattern matches a name, and a base or two. Text copied from a page may have any dash or space.
var boxPattern = lazyregexp.New(`^(.+?)\pZ*:\pZ*(\d{1,3}(?:,\d{3})+|\d+)(?:\pZ*(?:\p{Pd}|\.\.)\pZ*(\d{1,3}(?:,\d{3})+|\d+))?$`)

func bindLocus(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 2, 2)
	if err != nil {
		return nil, err
	}
	text, err := c.Text(c.Args[1])
	if err != nil {
		return nil, err
	}
	name := strings.TrimSpace(text)
	if arg := c.Keyword("genes"); arg != nil {
		genes, err := bindNamedGenes(c, &a, arg)
		if err != nil {
			return nil, err
		}
		if !a.isPlace(name) {
			gene := geneLocus{a: a, genes: genes, name: name}
			if len(c.Awaited()) == 0 { // Otherwise the name or the genes may depend on a query that has not run.
				c.SetLocus(gene.span)
			}
			return gene, nil
		}
	}
	if c.Describing() {
		return a.node, nil
	}
	var conditions []where.Condition
	if name == "" || strings.ContainsAny(name, ": \t") && !a.hasChromosome(name) { // some names have colons
		var first, last int64
		var ok bool
		if name, first, last, ok = parseBox(name); !ok {
			return nil, errNotABox(c, c.Args[1])
		}
		c.SetLocus(func(*exec.Run) (*description.Locus, error) {
			return &description.Locus{Chr: name, Left: first - 1, Right: last}, nil
		})
		conditions = []where.Condition{where.Between(region.Left, math.MinInt64, last-1), where.Between(region.Right, first, math.MaxInt64)}
	}
	if a.mayBeGene(name) {
		c.Notices.Doubt(strings.TrimSpace(fmt.Sprintf("the chromosome %.60s is unknown, so it matches nothing. If it is a gene, name its annotation, as in genes:GENES_RD. %s",
			lex.QuoteString(name), sqlerr.Suggest(name, a.labels.Texts()))))
		return plan.Where(a.node, where.OneOf(region.Chr, nil)), nil
	}
	onChromosome, err := a.chromosomeCondition(c, name)
	return plan.Where(plan.Where(a.node, onChromosome), conditions...), err
}

func errNotABox(c *bind.Call, n syntax.Node) error {
	return c.Errorf(n, sqlerr.BadArgument, "expected a box such as 'chr7:55,019,017-55,211,628', with 1 <= first <= last; got %s", bind.Excerpt(n))
}

func parseBox(text string) (name string, first, last int64, ok bool) {
	match := boxPattern().FindStringSubmatch(text)
	if match == nil {
		return "", 0, 0, false
	}
	first, firstErr := strconv.ParseInt(strings.ReplaceAll(match[2], ",", ""), 10, 64)
	last, lastErr := strconv.ParseInt(strings.ReplaceAll(cmp.Or(match[3], match[2]), ",", ""), 10, 64)
	return match[1], first, last, firstErr == nil && lastErr == nil && 1 <= first && first <= last
}

// isPlace reports whether a text is a chromosome's name, or a box on one. A gene's id may look like a box, as HGNC:3236 does.
func (o operand) isPlace(text string) bool {
	if match := boxPattern().FindStringSubmatch(text); match != nil && (match[3] != "" || o.labels == nil || o.hasChromosome(match[1])) {
		return true
	}
	return o.hasChromosome(text)
}

// mayBeGene reports whether a name is not that of a chromosome, and does not look like one either.
func (o operand) mayBeGene(name string) bool {
	looksLikeChromosome := strings.HasPrefix(strings.ToLower(name), "chr") || chromosome.UCSC(strings.ToUpper(name)) != strings.ToUpper(name)
	return o.labels != nil && !o.hasChromosome(name) && !looksLikeChromosome
}

func (o operand) hasChromosome(name string) (has bool) {
	if o.labels != nil {
		_, has = o.labels.Number(name)
	}
	return has
}

// chromosomeCondition returns the condition that chr has a name, or without labels a number.
func (o operand) chromosomeCondition(c *bind.Call, name string) (where.Condition, error) {
	value := array.Value{Type: array.String, Text: name}
	if number, err := strconv.ParseInt(name, 10, 64); err == nil && o.labels == nil {
		value = integer(number)
	}
	chr, known, err := c.Coordinate(&syntax.Literal{Value: value, At: c.Args[1].Pos()}, o.column(region.Chr))
	if !known {
		return where.OneOf(region.Chr, nil), err
	}
	return where.Between(region.Chr, chr.Int, chr.Int), err
}
