package regionfile

import (
	"strings"

	"arrayd/internal/lazyregexp"
)

// homer is a peak file of HOMER, as findPeaks, mergePeaks and annotatePeaks.pl write it.
var homer = &Format{
	name: "homer",
	fits: func(s *shape) bool {
		return len(s.header) > 0 && homerID().MatchString(s.header[0]) && s.headerStarts(plain(s.header[0]), "chr", "start", "end", "strand")
	},
	origin:      OneBased,
	coordinates: []int{2, 3},
	layout:      homerLayout,
}

// homerID matches the heading of the first column, in which some programs note their command line.
var homerID = lazyregexp.New(`(?i)^#?Peak ?ID\b|\(cmd ?=`)

func homerLayout(s *shape) (*Layout, error) {
	if s.header != nil {
		name, _, _ := strings.Cut(s.header[0], "(cmd")
		s.header[0] = strings.Trim(name, "# ")
	}
	layout, err := s.tableLayout("HOMER", textColumn("PeakID"), chrColumn, startColumn, endColumn, strandColumn)
	if err != nil {
		return nil, err
	}
	strand := layout.indexOf(strandRole)
	layout.respell = func(fields []string) ([]string, error) {
		if strand >= 0 && strand < len(fields) && homerStrands[fields[strand]] != "" {
			fields[strand] = homerStrands[fields[strand]]
		}
		return fields, nil
	}
	return layout, nil
}

var homerStrands = map[string]string{"0": "+", "1": "-"}
