package regionfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"arrayd/internal/lazyregexp"
)

// Origin is what a file's positions count from.
type Origin uint8

const (
	// Unstated leaves the origin to the file's format or its column of lengths, or else to BED's rule.
	Unstated Origin = iota
	// ZeroBased means that the first base is 0 and a region stops before its end, as in BED.
	ZeroBased
	// OneBased means that the first base is 1 and a region includes its end, as in GFF.
	OneBased
)

// How messages speak of each origin.
var (
	originFlags = map[Origin]string{ZeroBased: "--zero-based", OneBased: "--one-based"}
	originRules = map[Origin]string{ZeroBased: "end - start, so the table counts from 0", OneBased: "end - start + 1, so the table counts from 1"}
)

// originShownBy returns the origin under which a region has a length, or Unstated if under neither.
func originShownBy(start, end, length float64) Origin {
	switch length {
	case end - start:
		return ZeroBased
	case end - start + 1:
		return OneBased
	}
	return Unstated
}

// settleOrigin decides what the file counts from: what the user says, or else its header, or else
// its format, or else its column of lengths. Lengths that contradict the user or the format are an error.
func (l *Layout) settleOrigin(s *shape, ofFormat Origin) error {
	if l.indexOf(leftRole) < 0 || l.indexOf(rightRole) < 0 {
		if s.origin != Unstated && l.oneBased != (s.origin == OneBased) {
			return fmt.Errorf("%s is for rows with a start and an end, and this format counts in one way only", originFlags[s.origin])
		}
		return nil
	}
	if l.oneBased { // GTF and GFF3, which have no regions without bases
		l.oneBased = s.origin != ZeroBased
		return nil
	}
	if err := l.checkUnit(s); err != nil {
		return err
	}
	ofHeader := originStatedBy(l.heading(s, leftRole))
	origin := cmp.Or(s.origin, ofHeader, ofFormat)
	if ofHeader != Unstated && origin != ofHeader {
		l.doubt(fmt.Sprintf("the header calls the start %s, but it is read as %s says", shown(l.heading(s, leftRole)), originFlags[origin]))
	}
	lengths, shownOrigin := l.findLengths(s)
	switch {
	case shownOrigin == Unstated:
		if origin == Unstated && l.leavesOriginOpen(s) {
			l.doubt("nothing shows whether the table counts from 0 or from 1, and it is read from 0, as BED is; give --zero-based or --one-based")
		}
	case origin == Unstated:
		if origin = shownOrigin; origin == OneBased {
			l.inform(fmt.Sprintf("%s is %s, and is read so", lengths.name, originRules[origin]))
		}
	case origin != shownOrigin:
		choice := cmp.Or(originFlags[s.origin], "its format")
		if s.origin == Unstated && ofHeader != Unstated {
			choice = "its header"
		}
		return fmt.Errorf("%s is %s, which contradicts %s; give %s or, if that column is wrong, pass over it with - in --columns",
			lengths.name, originRules[shownOrigin], choice, originFlags[shownOrigin])
	}
	// A row that is respelled may stand for several pieces, whose lengths leave out the gaps.
	if shownOrigin != Unstated && l.respell == nil {
		l.checkLengths(lengths, origin)
	}
	l.oneBased = origin == OneBased
	l.mayBeEmpty = l.oneBased
	return nil
}

// heading returns what the header calls the column with a role, or "" if it does not say.
func (l *Layout) heading(s *shape, r role) string {
	if i := l.indexOf(r); len(s.header) == len(l.columns) && !s.isUnnamed(i) {
		return s.header[i]
	}
	return ""
}

// These match within a name as [plain] gives it.
const originWords = `(0|zero|1|one)(?:based|indexed)`

var (
	statedOrigin = lazyregexp.New(originWords)
	largeUnit    = lazyregexp.New(`[km]bp?[)\]]?$`)
)

// originStatedBy returns the origin that a name such as Start (1-based) states, if it does.
func originStatedBy(heading string) Origin {
	switch words := statedOrigin().FindStringSubmatch(plain(heading)); {
	case words == nil:
		return Unstated
	case words[1] == "0" || words[1] == "zero":
		return ZeroBased
	}
	return OneBased
}

// checkUnit refuses coordinates that the header says are kilobases or megabases.
func (l *Layout) checkUnit(s *shape) error {
	for _, heading := range []string{l.heading(s, leftRole), l.heading(s, rightRole)} {
		if largeUnit().MatchString(plain(heading)) {
			return fmt.Errorf("the column %s does not count single bases; multiply it out, and rename it", shown(heading))
		}
	}
	return nil
}

var lengthName = lazyregexp.New(`^(peak|region|interval)?(length|len|width|size)(\(?bp\)?)?$`)

// findLengths returns the column that measures most of the first regions, and the origin that it
// shows. A column of other lengths, such as those of spliced transcripts, shows none.
func (l *Layout) findLengths(s *shape) (column, Origin) {
	if s.header == nil && s.columns.list == nil {
		return column{}, Unstated
	}
	start, end := l.indexOf(leftRole), l.indexOf(rightRole)
	for i, c := range l.columns {
		if c.role != integerRole && c.role != realRole || !lengthName().MatchString(plain(c.name)) {
			continue
		}
		var rows [OneBased + 1]int
		for _, fields := range s.firstRows() {
			if n := numbersAt(fields, start, end, i); n != nil {
				rows[originShownBy(n[0], n[1], n[2])]++
			}
		}
		switch {
		case rows[ZeroBased]+rows[OneBased] <= rows[Unstated]:
		case rows[OneBased] > rows[ZeroBased]:
			return c, OneBased
		default:
			return c, ZeroBased
		}
	}
	return column{}, Unstated
}

// checkLengths refuses each row whose length shows the other origin, as when two tables are joined.
func (l *Layout) checkLengths(lengths column, origin Origin) {
	derive := l.derive
	l.derive = func(r row) error {
		length, known := r.number(lengths)
		if other := originShownBy(float64(r.slots[leftSlot]), float64(r.slots[rightSlot]), length); known && other != origin && other != Unstated {
			return errors.New("here " + lengths.name + " is " + originRules[other] + ", but in other rows it is " + originRules[origin])
		}
		if derive == nil {
			return nil
		}
		return derive(r)
	}
}

// leavesOriginOpen reports whether a table is so unlike BED that it may well count from 1: its
// header has another order than BED's, or names of tools that count from 1, and none of its first
// rows starts at 0.
func (l *Layout) leavesOriginOpen(s *shape) bool {
	isFromOneBasedTool := s.headerHas("seqnames") || // R
		s.headerHas("conc", "fold", "fdr") || // DiffBind
		s.headerHas("chromosome/scaffoldname") // BioMart
	if !s.namesCoordinates() && !isFromOneBasedTool || s.columns.list != nil || s.headerHas("left", "right") || s.first == nil {
		return false
	}
	chr, start := l.indexOf(chrRole), l.indexOf(leftRole)
	isLikeBED := chr <= 1 && (chr == 0 || l.columns[0].role == skipRole) && start == chr+1 && !isFromOneBasedTool
	return !isLikeBED && !slices.ContainsFunc(s.firstRows(), func(fields []string) bool { return start < len(fields) && fields[start] == "0" })
}
