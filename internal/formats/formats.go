// Package formats says what a file format is: a [Source] of batches, a [Sink] of batches, or both.
// Each format is a package below this one. None of them talks to a server or knows an array.
//
// A source cuts its file into pieces and reads them on all cores. Whoever scans it turns each batch
// into bytes on the core that made the batch, and gets those bytes in the order of the file. So the
// values, the notices and the first error are the same on any number of cores.
//
// A batch of regions has the columns that package region names, from Sid to X, and then the features.
// Its chr and strand are strings. The other coordinates are usually int64, but a query may have put
// attributes of any type in their places, so a sink that computes with them checks their types.
package formats

import (
	"context"

	"arrayd/array"
	"arrayd/chunk"
)

// MaxBatchValues bounds the rows of a batch times its columns, so that a wide table comes in short batches.
const MaxBatchValues = 1 << 20

// Source is an open file, or a folder of files that are one table. It can be scanned many times.
type Source interface {
	// Headings returns the names of the columns, as the file spells them.
	Headings() []string
	// Shape is nil for a table. For a grid it has the lengths of the dimensions, whose
	// coordinates, from 0, are the first columns.
	Shape() []int64
	// Settle fills each zero in types with the type that the column has in the file.
	// It is called once, before Scan.
	Settle(ctx context.Context, types []array.Type) error
	// Scan reads all rows, with the settled types. Each of its workers calls newEncoder for an encoder
	// of its own. Deliver gets what the encoders appended, in order, lent until it returns.
	Scan(ctx context.Context, newEncoder func() Encoder, deliver func(encoded []byte) error) error
}

// Encoder appends some form of rows to dst. First counts the rows of the source before these.
// The encoder may change the rows, which are lent until it returns.
type Encoder = func(dst []byte, rows *chunk.Batch, first int64) ([]byte, error)

// RowError is a fault in one row of a batch. If an [Encoder] returns one, the source says where in
// the file that row is.
type RowError struct {
	Row   int
	Cause error
}

func (e *RowError) Error() string { return e.Cause.Error() }

func (e *RowError) Unwrap() error { return e.Cause }

// Sink writes batches as a file. A format that must seek takes an [io.WriterAt], and any other an [io.Writer].
type Sink interface {
	// Write takes rows, which are lent until it returns.
	Write(rows *chunk.Batch) error
	// Close completes the file, and leaves the writer open. It must be called after an error too.
	Close() error
}

// StridedSink is a sink of cells that only locates their coordinates, with the package rowmajor.
type StridedSink interface {
	Sink
	// StridedColumns returns how many leading columns may come as progressions.
	StridedColumns() int
}

// Column describes one vector of a batch.
type Column struct {
	Name string
	Type array.Type
}

// LengthOf counts the values of a vector that is not constant.
func LengthOf(v *chunk.Vector) int { return len(v.Ints) + len(v.Floats) + len(v.Texts) }
