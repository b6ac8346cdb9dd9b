package genomics

import (
	"cmp"
	"slices"
	"sort"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// chains is the operand that aligns one assembly with another. It has a region for each stretch that aligns
// without a gap, with the number of its chain and, in the attributes of a pair's second end, its new place.
type chains struct {
	operand
	// These are columns.
	number, chr2, left2, right2, strand2 int
}

func bindChains(c *bind.Call, a *operand, n syntax.Node) (chains, error) {
	o, err := bindBeside(c, a, n)
	if err != nil {
		return chains{}, err
	}
	integerAttribute := func(name string) int {
		if i := o.shape().Index(name); i >= 0 && o.column(i).Type == array.Int64 {
			return i
		}
		return -1
	}
	ch := chains{
		operand: o, number: integerAttribute(region.Chain), chr2: integerAttribute(region.Chr2),
		left2: integerAttribute(region.Left2), right2: integerAttribute(region.Right2), strand2: o.textAttribute(region.Strand2),
	}
	if ch.chr2 < 0 && o.labels != nil {
		ch.chr2 = o.textAttribute(region.Chr2)
	}
	if slices.Contains(ch.columns(), -1) {
		return ch, c.Errorf(n, sqlerr.TypeMismatch, "expected chains, with the attributes chain, chr2, left2, right2 and strand2; got %s", o.text).
			WithHint("Load a chain file, such as hg19ToHg38.over.chain.gz, and pass its regions.")
	}
	return ch, nil
}

// columns returns those that are read, beyond the ends. Chains of different samples are different chains.
func (ch *chains) columns() []int {
	return []int{region.Sid, ch.number, ch.chr2, ch.left2, ch.right2, ch.strand2}
}

// compare orders two rows by their chains.
func (ch *chains) compare(cells *chunk.Batch, a, b int32) int {
	sids, numbers := cells.Cols[region.Sid].Ints, cells.Cols[ch.number].Ints
	return cmp.Or(cmp.Compare(sids[a], sids[b]), cmp.Compare(numbers[a], numbers[b]))
}

// alignment is some of one chain.
type alignment struct {
	// chr is the new chromosome, and reverse whether the chain runs along it from right to left.
	chr     int64
	reverse bool
	// pieces is from left to right on the old chromosome.
	pieces []alignedPiece
}

// alignedPiece is bases of the old assembly, and the left of as many in the new.
type alignedPiece struct {
	stretch
	newLeft int64
}

// align sets al to some rows of one chain.
func (ch *chains) align(al *alignment, cells *chunk.Batch, rows []int32) error {
	cols, first := cells.Cols, int(rows[0])
	strand := cols[ch.strand2].Text(first)
	al.reverse, al.pieces = strand == "-", al.pieces[:0]
	for _, row := range rows {
		old := stretch{cols[region.Left].Ints[row], cols[region.Right].Ints[row]}
		lifted := stretch{cols[ch.left2].Ints[row], cols[ch.right2].Ints[row]}
		isPlaced := lifted.left >= 0 && lifted.left <= lifted.right && lifted.right <= array.MaxCoordinate && !cols[ch.left2].IsNull(int(row)) && !cols[ch.chr2].IsNull(int(row))
		if !isPlaced || lifted.length() != old.length() || strand != "+" && strand != "-" {
			return sqlerr.New(sqlerr.BadArgument, "%s: the region of %s from %d to %d has no place of the same length in chr2, left2, right2 and strand2", ch.operator, ch.text, old.left, old.right).
				WithHint("Pass the chains as they were loaded, or choose among them with filter.")
		}
		al.pieces = append(al.pieces, alignedPiece{old, lifted.left})
	}
	var known bool
	if names := &cols[ch.chr2]; names.Type == array.String {
		al.chr, known = ch.labels.Number(names.Text(first))
	} else {
		al.chr = names.Int(first)
		known = al.chr >= 0 && al.chr <= array.MaxCoordinate
	}
	if !known {
		return sqlerr.New(sqlerr.BadArgument, "%s: %s leads to the chromosome %s, which no load has had", ch.operator, ch.text, cols[ch.chr2].Value(first))
	}
	return nil
}

// lift returns the new place from the first to the last of some bases that align. It reports false if none does.
func (al *alignment) lift(old stretch) (stretch, bool) {
	from := sort.Search(len(al.pieces), func(i int) bool { return al.pieces[i].right > old.left })
	to := sort.Search(len(al.pieces), func(i int) bool { return al.pieces[i].left >= old.right })
	if from >= to || old.length() <= 0 {
		return stretch{}, false
	}
	first, last := al.liftWithin(al.pieces[from], old), al.liftWithin(al.pieces[to-1], old)
	return stretch{min(first.left, last.left), max(first.right, last.right)}, true
}

// liftWithin returns the new place of the bases that lie in one piece.
func (al *alignment) liftWithin(p alignedPiece, old stretch) stretch {
	left, right := p.clamp(old.left), p.clamp(old.right)
	if al.reverse {
		return stretch{p.newLeft + p.right - right, p.newLeft + p.right - left}
	}
	return stretch{p.newLeft + left - p.left, p.newLeft + right - p.left}
}

// liftBase returns the new place of one base, and false if it has none.
func (al *alignment) liftBase(base int64) (int64, bool) {
	lifted, aligns := al.lift(stretch{base, base + 1})
	return lifted.left, aligns
}

// hasEnds reports whether the first and the last of some bases align.
func (al *alignment) hasEnds(old stretch) bool {
	_, hasFirst := al.liftBase(old.left)
	_, hasLast := al.liftBase(old.right - 1)
	return hasFirst && hasLast
}
