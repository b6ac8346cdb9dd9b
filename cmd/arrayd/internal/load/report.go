package load

import (
	"fmt"
	"sync/atomic"

	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/notice"
)

// finding is what reading a sample has shown that the user may need to know. Findings are told
// once all files are read, so that their order does not depend on the workers.
type finding struct {
	// assumed is what was assumed of the file's format.
	assumed []notice.Notice
	// commas is the sample's metadata that look like numbers but have a comma.
	commas []loadstream.Pair
	// metadata is the file's, if its cells are the samples.
	metadata []loadstream.Pair
	// Several workers may have pieces of one file.
	hasRegions, coversBases atomic.Bool
}

func (f *finding) note(rows *regionfile.Rows) {
	if rows.Len() > 0 {
		f.hasRegions.Store(true)
	}
	if rows.CoversBases() {
		f.coversBases.Store(true)
	}
}

// numberWithComma matches 1,5 and 1.234,5 and 1,234.5 and 1,000,000, but not the list 1,2,3.
var numberWithComma = lazyregexp.New(`^[+-]?([0-9]+([. ][0-9]{3})*,[0-9]+([eE][+-]?[0-9]+)?|[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?)$`)

func numbersWithCommas(metadata []loadstream.Pair) (found []loadstream.Pair) {
	for _, pair := range metadata {
		if numberWithComma().MatchString(pair.Value) {
			found = append(found, pair)
		}
	}
	return found
}

func (s *sender) report() {
	var informed, doubted, empty []string
	for i := range s.findings {
		found, path := &s.findings[i], shown(s.files[i].path)
		for _, n := range found.assumed {
			if n.Doubt {
				doubted = append(doubted, path+": "+n.Text)
			} else {
				informed = append(informed, path+": "+n.Text)
			}
		}
		if s.options.Reads.Fragments && !found.hasRegions.Load() {
			doubted = append(doubted, path+": no proper pair is selected, so the sample has no regions; leave out --fragments if the reads are not paired")
		}
		if found.hasRegions.Load() && !found.coversBases.Load() && s.options.Origin == regionfile.Unstated {
			empty = append(empty, path+": every region has length 0, since it ends where it starts; "+
				"give --one-based if the rows are single bases that count from 1, or --zero-based if they lie between bases")
		}
	}
	notices := s.options.Notices
	notice.TellFirst(notices.Inform, informed)
	notice.TellFirst(notices.Doubt, doubted)
	notice.TellFirst(notices.Doubt, empty)
	notice.TellFirst(notices.Doubt, s.commaNotices())
	for _, row := range s.faults.skipped {
		notices.Inform(fmt.Sprintf("%v; the row is skipped", row.err))
	}
}

// commaNotices has a notice for each name of metadata that has a number with a comma.
func (s *sender) commaNotices() (texts []string) {
	seen := map[string]bool{}
	add := func(source string, pairs []loadstream.Pair) {
		for _, pair := range pairs {
			if !seen[pair.Name] {
				seen[pair.Name] = true
				texts = append(texts, fmt.Sprintf("%s: the metadata %s is %q, which is text, so no comparison with a number holds for it; "+
					"write a number with a decimal point and no commas, and a list with a space after each comma", source, pair.Name, pair.Value))
			}
		}
	}
	for i, f := range s.files {
		add(shown(f.path), s.findings[i].commas)
	}
	for _, a := range s.annotations {
		add(a.Source, numbersWithCommas(a.Metadata))
	}
	for _, row := range s.cellRows {
		add(row.Source, numbersWithCommas(row.Metadata))
	}
	return texts
}
