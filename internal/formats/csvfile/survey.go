package csvfile

import (
	"context"
	"slices"
	"sync"

	"arrayd/internal/formats"
	"arrayd/internal/formats/sheet"
)

// survey is the first reading of a file, which makes a profile of each column.
//
// A profile depends on the order of its cells: it keeps the first cell of each kind, and gives up
// looking for numbers in a column of words. But after its first cells a column seldom has anything new.
// So a worker adds its piece to a copy of the profile so far. If that changes only the counts, and the
// pieces before it have changed nothing else meanwhile, the counts are added. Otherwise the column's
// cells are added again when the piece's turn comes. Either way the result is that of one pass in order.
type survey struct {
	cutter
	// firstRow and lastRow are those of the data, on firstLine and lastLine. They may be no data after all.
	firstRow, lastRow   []string
	firstLine, lastLine int

	mu       sync.Mutex
	profiles []profile
}

func (f *textFile) survey(ctx context.Context) (*survey, error) {
	s := &survey{profiles: slices.Repeat([]profile{*newProfile()}, len(f.header))}
	return s, f.read(func(rows *sheet.Reader) error {
		s.reader = rows
		return formats.InOrder(ctx, func() formats.Worker { return &surveyor{survey: s, piece: piece{file: f}} })
	})
}

// surveyor is one worker of a survey.
type surveyor struct {
	*survey
	piece
	// before is a copy of the profiles so far, and after has the piece added to those that are steady.
	before, after []profile
}

func (s *surveyor) Take() (bool, error) { return s.take(&s.piece) }

func (s *surveyor) Work() {
	s.split()
	s.mu.Lock()
	s.before = append(s.before[:0], s.profiles...)
	s.mu.Unlock()
	s.after = append(s.after[:0], s.before...)
	for c := range s.after {
		if s.before[c].isPredictable() {
			s.addTo(&s.after[c], c)
		}
	}
}

// isPredictable reports whether further cells are likely to change only the profile's counts.
func (p *profile) isPredictable() bool { return p.values > 0 && p.isSteady() }

func (s *surveyor) Finish() error {
	f := s.file
	if s.shortLine != 0 && f.shortRowLine == 0 {
		f.shortRowLine = s.shortLine
		f.Doubt("%s: the row has %d of the %d cells, as if cut short, and the rest were loaded as null: give each row a separator for every column",
			f.place(s.shortLine), s.shortWidth, len(f.header)-f.unnamed)
	}
	if s.err != nil {
		return s.err
	}
	f.pieceRows = append(f.pieceRows, len(s.lines))
	if len(s.lines) > 0 {
		if s.firstRow == nil {
			s.firstRow, s.firstLine = slices.Clone(s.cells[:len(f.header)]), s.lines[0]
		}
		s.lastRow, s.lastLine = append(s.lastRow[:0], s.cells[len(s.cells)-len(f.header):]...), s.lines[len(s.lines)-1]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.profiles {
		p, before, after := &s.profiles[c], &s.before[c], &s.after[c]
		if findings := p.findings(); before.isPredictable() && before.findings() == findings && after.findings() == findings {
			p.addCounts(before, after)
		} else {
			s.addTo(p, c)
		}
	}
	return nil
}
