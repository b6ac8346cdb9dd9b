package parquetfile

import (
	"os"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/formats"
)

// mostHeldValues bounds the values in the current pages of all columns together. It is a variable for the tests.
var mostHeldValues int64 = 1 << 23

// stagedGroup is a row group with so many columns that a page of each would not fit in memory.
// Its columns are read one at a time into a temporary file, cut into slabs, which are then read across.
type stagedGroup struct {
	file *os.File
	size atomic.Int64
	// slabs has, for each column, the slabs that have not been read. It is nil if the row group is not staged.
	slabs [][]stagedSlab
}

type stagedSlab struct {
	offset int64
	size   int
	report *columnReport // nil if there is nothing to report
}

func (g *stagedGroup) isInUse() bool { return g.slabs != nil }

// start stages a row group if it must be.
func (g *stagedGroup) start(s *scan, group *format.RowGroup) (err error) {
	const usualPageValues = 1 << 17 // writers end a page at about a megabyte
	g.slabs = nil
	if int64(len(s.file.cursors))*min(group.NumRows, usualPageValues) <= mostHeldValues {
		return nil
	}
	if g.file == nil {
		if g.file, err = formats.NewScratchFile(); err != nil {
			return err
		}
	}
	g.size.Store(0)
	g.slabs = make([][]stagedSlab, len(s.places))
	s.eachColumn(func(i int, converter *formats.Converter) { g.stageColumn(s, i, group.NumRows, converter) })
	return s.ctx.Err()
}

func (g *stagedGroup) stageColumn(s *scan, i int, rows int64, converter *formats.Converter) {
	slab := chunk.Batch{Cols: make([]chunk.Vector, 1)}
	var encoded []byte
	var report columnReport
	for ; rows > 0 && report.fault == nil && s.ctx.Err() == nil; rows -= int64(s.slabLength()) {
		report = s.readColumn(i, &slab.Cols[0], int(min(rows, int64(s.slabLength()))), converter)
		slab.Len = formats.LengthOf(&slab.Cols[0])
		encoded = block.AppendBatch(encoded[:0], &slab)
		staged := stagedSlab{offset: g.size.Add(int64(len(encoded))) - int64(len(encoded)), size: len(encoded)}
		if _, err := g.file.WriteAt(encoded, staged.offset); err != nil {
			report.fault, staged.size = &formats.RowError{Cause: err}, 0
		}
		if report != (columnReport{}) {
			staged.report = new(report)
		}
		g.slabs[i] = append(g.slabs[i], staged)
	}
	if i < len(s.file.cursors) {
		s.file.cursors[i].release()
	}
}

// read makes v the next slab of a column. Different columns may be read at once.
func (g *stagedGroup) read(i int, v *chunk.Vector) (report columnReport) {
	staged := g.slabs[i][0]
	g.slabs[i] = g.slabs[i][1:]
	if staged.report != nil {
		report = *staged.report
	}
	if staged.size == 0 {
		return report
	}
	encoded, slab := make([]byte, staged.size), chunk.Batch{Cols: []chunk.Vector{*v}}
	_, err := g.file.ReadAt(encoded, staged.offset)
	if err == nil {
		err = block.DecodeBatch(&slab, encoded)
	}
	if err != nil {
		return columnReport{fault: &formats.RowError{Cause: err}}
	}
	*v = slab.Cols[0]
	return report
}

func (g *stagedGroup) close() {
	if g.file != nil {
		g.file.Close()
	}
}
