package regionfile

import (
	"fmt"
	"strings"

	"arrayd/internal/lazyregexp"
)

// repeatMasker is RepeatMasker's .out file, whose columns are aligned with spaces.
var repeatMasker = &Format{
	name:     "repeatMasker",
	preamble: lazyregexp.New(`^\s*((SW|bit)\s+perc\s|score\s+div\.\s|There were no repetitive sequences)`),
	fits: func(s *shape) bool {
		return s.header == nil && s.width >= leastRepeatWidth && strings.HasPrefix(s.first[7], "(") && (s.first[8] == "+" || s.first[8] == "C")
	},
	origin:      OneBased,
	coordinates: []int{5, 6},
	layout: func(s *shape) (*Layout, error) {
		layout := newLayout([]column{
			scoreColumn, realColumn("percDiv"), realColumn("percDel"), realColumn("percIns"),
			chrColumn, startColumn, endColumn, strandColumn, nameColumn, textColumn("repClass"), textColumn("repFamily"),
			integerColumn("repStart"), integerColumn("repEnd"), integerColumn("repLeft"), integerColumn("id"),
		}, nameColumn, scoreColumn)
		layout.respell = respellRepeat
		return layout, s.columns.refuse("RepeatMasker")
	},
}

// leastRepeatWidth is without the ID, and the * that marks a match which a better one overlaps.
const leastRepeatWidth = 14

func respellRepeat(fields []string) ([]string, error) {
	if fields = withoutPadding(fields); len(fields) > 0 && fields[len(fields)-1] == "*" {
		fields = fields[:len(fields)-1]
	}
	if len(fields) == leastRepeatWidth {
		fields = append(fields, "")
	}
	if len(fields) != leastRepeatWidth+1 {
		return nil, fmt.Errorf("%d columns where RepeatMasker has %d", len(fields), leastRepeatWidth+1)
	}
	strand, name, start, end, left, id := fields[8], fields[9], fields[11], fields[12], fields[13], fields[14]
	if strand == "C" { // a match to the complement lists its places in the repeat backwards
		strand, start, left = "-", left, start
	}
	class, family, _ := strings.Cut(fields[10], "/")
	return append(fields[:7], strand, name, class, family, start, end, strings.Trim(left, "()"), id), nil
}
