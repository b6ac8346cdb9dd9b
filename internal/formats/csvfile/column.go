package csvfile

import (
	"cmp"
	"fmt"
	"slices"

	"arrayd/array"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
)

// textColumn is a column of a text file.
type textColumn struct {
	*profile
	name string
	// What it is read as, once that is settled.
	kind         array.Type
	spelling     spelling
	nanIsMissing bool
	zone         pgtext.Zone
}

var (
	decimalMarks  = []string{decimalPoint: ".", decimalComma: ","}
	dressedNumber = lazyregexp.New(`^-?\p{Sc} ?-?[\d.,]+$|^-?[\d.,]+(\p{Zs}?[%\p{Sc}]|\p{Zs}\pL{1,3})$`)
)

// settleColumn chooses a column's spelling and, unless one is wanted, its type.
// It never guesses between two readings.
func (f *textFile) settleColumn(c *textColumn, wanted array.Type) (_ array.Type, err error) {
	if wanted == 0 && formats.HeadsChromosomes(c.name) {
		wanted = array.String
	}
	c.kind, c.nanIsMissing, c.zone = cmp.Or(wanted, c.widestType()), f.NaNIsMissing, f.Zone
	switch {
	case c.kind.IsNumeric():
		if c.spelling, err = f.numberSpelling(c); err != nil {
			return 0, err
		}
		c.kind = cmp.Or(wanted, c.numberType(c.spelling))
		if c.kind == array.Double && c.rounded != nil && !f.IsChosen(wanted) {
			f.DoubtRounding(f.place(c.rounded.line), c.name, c.rounded.text)
		}
	case c.kind == array.Datetime || c.kind == array.DatetimeTZ:
		if c.spelling, err = f.dateSpelling(c); err == nil && !f.IsChosen(wanted) {
			f.checkTimes(c)
		}
	case c.kind == array.String && wanted == 0:
		err = f.checkText(c)
	}
	return c.kind, err
}

// checkTimes questions a column whose type cannot keep all that its times say.
func (f *textFile) checkTimes(c *textColumn) {
	if c.hasFraction {
		f.DoubtFractions(c.name, c.kind)
	}
	if c.zoned != nil && c.unzoned != nil {
		f.Doubt("%[1]s: column %[2]s: %[3]s has no time zone, unlike other values, and was read as %[5]s: add the zone, or give --schema '<%[2]s:%[4]s>' to accept this",
			f.place(c.unzoned.line), c.name, pgtext.Excerpt(c.unzoned.text), c.kind, cmp.Or(f.Zone.Name(), "UTC"))
	}
}

// checkText questions a column that is text only because of a few cells, or of units.
func (f *textFile) checkText(c *textColumn) error {
	if stray, kind, found := c.stray(); found {
		return f.errorAt(stray.line, fmt.Errorf("column %s: %s is not a %s like the other values: mend or remove it, or give --schema '<%s:string>'",
			c.name, pgtext.Excerpt(stray.text), kind, c.name))
	}
	if first := c.numbers.refused[decimalPoint]; first != nil && dressedNumber().MatchString(first.text) {
		f.Doubt("%[1]s: column %[2]s was loaded as text, since %[3]s has a unit: remove the units, or give --schema '<%[2]s:string>' to accept this",
			f.place(first.line), c.name, pgtext.Excerpt(first.text))
	}
	return nil
}

// choose picks the spelling that a column proves, or else the one that only the rest of the file does.
func (e *evidence) choose(provenElsewhere [2]bool) (s spelling, isSure bool) {
	switch {
	case !e.isPossible(): // reading will fail, at the cell that is to blame
		if *e.refused[1] == e.obstacle() && *e.refused[0] != e.obstacle() {
			return 1, true
		}
		return 0, true
	case e.proves(1):
		return 1, true
	case e.proves(0) || e.twoWays == nil:
		return 0, true
	}
	first, second := provenElsewhere[0], provenElsewhere[1]
	if second && !first {
		return 1, true
	}
	return 0, first && !second
}

func (f *textFile) numberSpelling(c *textColumn) (spelling, error) {
	if given := slices.Index(decimalMarks, f.options.Decimal); given >= 0 {
		return spelling(given), nil
	}
	s, isSure := c.numbers.choose(f.provenNumbers)
	// Only spreadsheets that separate with semicolons write 1.234 for a thousand and more.
	if doubt := c.numbers.twoWays; !isSure && (f.separator == ';' || slices.Contains([]byte(doubt.text), ',')) {
		return 0, f.errorAt(doubt.line, fmt.Errorf("column %s: %s may have a decimal mark or a thousands separator: give --decimal . or --decimal ,",
			c.name, pgtext.Excerpt(doubt.text)))
	}
	const settled = "give --decimal %[4]s if that is right, or --schema '<%[2]s:string>' to keep the text"
	if example := c.grouped[s]; example != nil && !c.groupsAreProven[s] {
		number, _ := plainNumber(example.text, s)
		f.Doubt("%[1]s: column %[2]s: %[3]s was read as the number %[5]s, though it may be a list: "+settled,
			f.place(example.line), c.name, pgtext.Excerpt(example.text), decimalMarks[s], number)
	} else if example := cmp.Or(c.numbers.refused[decimalPoint], c.numbers.twoWays); example != nil && s == decimalComma && f.separator != ';' {
		f.Doubt("%[1]s: column %[2]s was read with decimal commas, as in %[3]s: "+settled,
			f.place(example.line), c.name, pgtext.Excerpt(example.text), decimalMarks[s])
	}
	return s, nil
}

func (f *textFile) dateSpelling(c *textColumn) (spelling, error) {
	if given := slices.Index([]string{"mdy", "dmy"}, f.options.DateOrder); given >= 0 {
		return spelling(given), nil
	}
	s, isSure := c.dates.choose(f.provenDates)
	doubt := c.dates.twoWays
	if !isSure {
		return 0, f.errorAt(doubt.line, fmt.Errorf("column %s: %s may start with the day or the month: give --date-order dmy or mdy",
			c.name, pgtext.Excerpt(doubt.text)))
	}
	return s, nil
}
