package regionfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"arrayd/internal/lazyregexp"
)

var bed = &Format{
	name:        "bed",
	endings:     []string{"bed", "bed3", "bed4", "bed5", "bed6", "bed9", "bed12"},
	coordinates: bedCoordinates,
	layout:      bedLayout,
}

var (
	bedCoordinates = []int{1, 2}
	bed12          = []column{
		chrColumn, startColumn, endColumn, nameColumn, scoreColumn, strandColumn,
		integerColumn("thickStart"), integerColumn("thickEnd"), textColumn("itemRgb"),
		integerColumn("blockCount"), textColumn("blockSizes"), textColumn("blockStarts"),
	}
	bed6 = bed12[:6]
	// standardFeatures keep their type wherever a user or a header names them.
	standardFeatures = slices.Concat(bed12, narrowPeakColumns[6:])
)

// newBEDLayout makes a layout with BED's name and score, whether or not the file has them.
func newBEDLayout(columns []column) (*Layout, error) {
	if err := checkPlaces(columns); err != nil {
		return nil, err
	}
	return newLayout(columns, nameColumn, scoreColumn), nil
}

// bedLayout reads a file of which nothing says how many columns are standard.
func bedLayout(s *shape) (*Layout, error) {
	switch listed := len(s.columns.list); {
	case listed > 0 && s.padded:
		return nil, errors.New("the rows end in empty columns, so it is not clear which ones --columns names; give --format bedN+ as well")
	case listed > 0 && s.width > 0 && !isBEDWidth(s.width-listed):
		return nil, fmt.Errorf("%d columns less the %d of --columns leaves %d, and BED has 3 to 9 or 12", s.width, listed, s.width-listed)
	case listed > 0:
		return newBEDLayout(s.extend(bed12[:max(3, s.width-listed)]))
	case s.header != nil && (s.width <= len(bed6) || s.namesCoordinates() || !s.isUnnamed(len(bed6))):
		return withBEDHint(newBEDLayout(s.namedColumns()))
	case s.width < 3:
		return newLayout(bed12[:3], nameColumn, scoreColumn).atLeast("BED"), nil
	case looksLikeNarrowPeak(s):
		layout, err := narrowPeakLayout(s)
		if err == nil {
			layout.inform("read as narrowPeak, since the columns fit that and not BED; --format says otherwise")
		}
		return layout, err
	case looksLikeBroadPeak(s):
		return unnamedBroadPeakLayout(s)
	case s.width == encodeMethylWidth && s.hasMethylRows():
		layout, err := newBEDLayout(s.extend(bed12[:9]))
		if err == nil {
			layout.inform("read as BED9+2; if it is bedMethyl, --format bedMethyl names the last columns valid_coverage and percent_modified")
		}
		return layout, err
	case s.width == 10 || s.width == 11:
		return withBEDHint(newBEDLayout(s.extend(bed12[:9])))
	}
	return withBEDHint(newBEDLayout(s.extend(bed12[:min(s.width, len(bed12))])))
}

func isBEDWidth(n int) bool { return 3 <= n && n <= 9 || n == 12 }

func withBEDHint(layout *Layout, err error) (*Layout, error) {
	if err == nil {
		layout.hintFrom, layout.hint = 4, "if the file is not plain BED, give --format or --columns"
	}
	return layout, err
}

// lacksThickPart reports whether a row's seventh and eighth columns are numbers that cannot be
// BED's thickStart and thickEnd, which lie within the region or are both 0.
func lacksThickPart(fields []string) bool {
	n := numbersAt(fields, 1, 6, 7, 2)
	return n != nil && !slices.IsSorted(n) && (n[1] != 0 || n[2] != 0)
}

var bedName = lazyregexp.New(`^bed([3-9]|12)(\+([0-9]{0,3}))?$`)

// namedBED returns the format for a name such as bed6, bed6+ or bed6+4.
func namedBED(name string) (*Format, bool) {
	parts := bedName().FindStringSubmatch(name)
	if parts == nil {
		return nil, false
	}
	standard, _ := strconv.Atoi(parts[1])
	further, _ := strconv.Atoi(parts[3])
	layout := func(s *shape) (*Layout, error) {
		listed := len(s.columns.list)
		if parts[3] != "" && listed > 0 && listed != further {
			return nil, fmt.Errorf("%s has %d further columns, and --columns names %d", name, further, listed)
		}
		if parts[2] != "+" {
			s.width = standard + further
		}
		layout, err := newBEDLayout(s.extend(bed12[:standard]))
		if err == nil && len(layout.columns) != len(s.first) {
			layout.fixed(name)
		}
		return layout, err
	}
	return &Format{name: name, coordinates: bedCoordinates, layout: layout}, true
}

// bedFamilyLayout reads a format that is BED with set further columns, and perhaps more.
func bedFamilyLayout(s *shape, format string, standard []column) (*Layout, error) {
	if s.columns.list == nil && len(s.header) >= len(standard) {
		return newBEDLayout(s.byHeader(standard, standard))
	}
	return layoutByPosition(s, format, standard)
}

// layoutByPosition takes a file's first columns for a format's standard ones, whatever a header calls them.
func layoutByPosition(s *shape, format string, standard []column) (*Layout, error) {
	layout, err := newBEDLayout(s.extend(standard))
	if err == nil && len(layout.columns) != s.width {
		layout.fixed(format)
	}
	return layout, err
}
