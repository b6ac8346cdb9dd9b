package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
)

// slabRows is the most rows that are read at once.
const slabRows = 16 * chunk.BatchSize

// Scan reads the parts in turn. An error names the file and the row.
//
// A column's pages can only be read in order, so the columns of a slab of rows are read side by
// side, while the slabs before it are encoded. That keeps all cores busy however the file is cut into row groups.
func (t *Table) Scan(ctx context.Context, newEncoder func() formats.Encoder, deliver func([]byte) error) error {
	s := &scan{Table: t, ctx: ctx, deliver: deliver}
	defer s.staged.close()
	var workers []*scanner
	return t.eachPart(func(f *file) error {
		s.file, s.places, s.rowsTaken, s.groupsTaken = f, t.place(f.columns), 0, 0
		if len(t.headings) != len(t.wanted) {
			return fmt.Errorf("the file gained the column %s while it was read", t.headings[len(t.wanted)])
		}
		started := 0
		err := formats.InOrder(ctx, func() formats.Worker {
			if started == len(workers) { // else an earlier part has left one, with its buffers
				workers = append(workers, &scanner{scan: s, encode: newEncoder()})
			}
			started++
			return workers[started-1]
		})
		if err == nil {
			s.rowsInEarlierParts += f.rows
			s.checkFractions()
		}
		return err
	})
}

// scan is one reading of a table.
type scan struct {
	*Table
	ctx                context.Context
	deliver            func([]byte) error
	rowsInEarlierParts int64

	// file is the current part, and places has the table's column for each of its own.
	file        *file
	places      []int
	rowsTaken   int64
	groupsTaken int
	// rowsLeft are those of the current row group that have not been taken.
	rowsLeft int64
	staged   stagedGroup
}

// columnReport is what is found in reading some rows of a column.
type columnReport struct {
	// rounded is the first number that lost digits, and contradiction the first value that the file's folder denies.
	rounded       string
	contradiction *array.Value
	fault         *formats.RowError
}

// readColumn makes v the next n values of one of the file's columns, with the wanted type.
func (s *scan) readColumn(i int, v *chunk.Vector, n int, converter *formats.Converter) (report columnReport) {
	c, wanted := &s.file.columns[i], s.wanted[s.places[i]]
	read := 0 // if the library panics
	err := guarded(func() error {
		err := c.read(v, n, wanted)
		read = formats.LengthOf(v)
		return err
	})
	if read == 0 {
		v.Reset(wanted, 0)
	}
	report.contradiction = c.contradiction(v, read)
	report.rounded, report.fault = converter.Convert(v, read, wanted)
	if report.fault == nil && err != nil {
		report.fault = &formats.RowError{Row: read, Cause: err}
	}
	return report
}

// eachColumn calls do for each of the file's columns, on all cores.
func (s *scan) eachColumn(do func(i int, converter *formats.Converter)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(formats.Cores(), len(s.places)) {
		workers.Go(func() {
			converter := &formats.Converter{Zone: s.Zone}
			for i := int(next.Add(1)) - 1; i < len(s.places); i = int(next.Add(1)) - 1 {
				do(i, converter)
			}
		})
	}
	workers.Wait()
}

// slabLength returns the rows of a slab that is not the last of its row group.
func (s *scan) slabLength() int { return max(1, min(slabRows, formats.MaxBatchValues/len(s.wanted))) }

// nextGroup moves on to the next row group that has rows.
func (s *scan) nextGroup() error {
	for {
		group := &s.file.footer.RowGroups[s.groupsTaken]
		s.groupsTaken++
		if group.NumRows > 0 {
			s.rowsLeft = group.NumRows
			return s.staged.start(s, group)
		}
	}
}

// checkFractions reports the columns of a part in which a time was cut to whole seconds.
func (s *scan) checkFractions() {
	for i, c := range s.file.cursors {
		place := s.places[i]
		isAccepted := s.mayRound[place] && (s.wanted[place] == array.Datetime || s.wanted[place] == array.DatetimeTZ)
		if c.logical.droppedFraction && !isAccepted {
			s.mayRound[place] = true
			s.DoubtFractions(s.names[place], c.logical.t)
		}
	}
}

// scanner is one worker of a scan.
type scanner struct {
	*scan
	encode formats.Encoder

	// slab has the rows from first on, up to any fault. A report is for each of the file's columns.
	first      int64
	slab, view chunk.Batch
	reports    []columnReport
	encoded    []byte
	err        error
}

func (s *scanner) Take() (bool, error) {
	if s.rowsTaken == s.file.rows {
		return false, nil
	}
	if s.rowsLeft == 0 {
		if err := s.nextGroup(); err != nil {
			return false, err
		}
	}
	n := int(min(int64(s.slabLength()), s.rowsLeft))
	s.first, s.err = s.rowsTaken, nil
	s.rowsTaken, s.rowsLeft = s.rowsTaken+int64(n), s.rowsLeft-int64(n)
	s.readSlab(n)
	for i, report := range s.reports {
		if fault := report.fault; fault != nil && fault.Row < s.slab.Len {
			s.slab.Len, s.err = fault.Row, s.errorAt(fault.Row, fmt.Errorf("column %s: %w", s.file.columns[i].heading, fault.Cause))
			s.rowsTaken = s.file.rows // the column cannot be read on
		}
	}
	return true, nil
}

func (s *scanner) readSlab(n int) {
	s.slab.Reset(len(s.wanted))
	s.slab.Len, s.reports = n, append(s.reports[:0], make([]columnReport, len(s.places))...)
	s.eachColumn(func(i int, converter *formats.Converter) {
		if v := &s.slab.Cols[s.places[i]]; s.staged.isInUse() {
			s.reports[i] = s.staged.read(i, v)
		} else {
			s.reports[i] = s.readColumn(i, v, n, converter)
		}
	})
	for place, wanted := range s.wanted {
		if v := &s.slab.Cols[place]; v.Type == 0 { // this part lacks the column
			v.SetConst(array.Value{Type: wanted, Null: 1})
		}
	}
}

func (s *scanner) errorAt(row int, cause error) error {
	return fmt.Errorf("row %d: %w", s.first+int64(row)+1, cause)
}

func (s *scanner) Work() {
	s.encoded = s.encoded[:0]
	for from := 0; from < s.slab.Len; from += chunk.BatchSize {
		s.view.View(&s.slab, from, min(from+chunk.BatchSize, s.slab.Len))
		encoded, err := s.encode(s.encoded, &s.view, s.rowsInEarlierParts+s.first+int64(from))
		if fault, ok := errors.AsType[*formats.RowError](err); ok {
			err = s.errorAt(from+fault.Row, fault.Cause)
		}
		if err != nil {
			s.err = err
			return
		}
		s.encoded = encoded
	}
}

func (s *scanner) Finish() error {
	for i, report := range s.reports {
		place := s.places[i]
		if report.contradiction != nil {
			s.Doubt("%s: the column %s was loaded as the file has it, %s, which is not what its folder says: rename the folder or the column",
				s.file.path, s.file.columns[i].heading, *report.contradiction)
		}
		if report.rounded != "" && !s.mayRound[place] {
			s.mayRound[place] = true
			s.DoubtRounding(s.Path, s.names[place], report.rounded)
		}
	}
	if s.err != nil {
		return s.err
	}
	return s.deliver(s.encoded)
}
