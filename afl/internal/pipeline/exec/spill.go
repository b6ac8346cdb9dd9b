package exec

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// SpillFile is a temporary file that workers append to and read at once.
// It is made at the first write and is gone when closed, or at the run's end.
type SpillFile struct {
	run *Run

	mu   sync.Mutex
	file *os.File
	size int64
}

// Extent is a place in a [SpillFile].
type Extent struct {
	Offset int64
	Size   int
}

// NewSpillFile returns an empty file.
func (r *Run) NewSpillFile() *SpillFile {
	f := &SpillFile{run: r}
	r.Defer(f.Close)
	return f
}

// Append writes data and says where.
func (f *SpillFile) Append(data []byte) (Extent, error) {
	file, offset, err := f.reserve(len(data))
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	f.run.BytesSpilled.Add(int64(len(data)))
	return Extent{offset, len(data)}, spillError(err)
}

func (f *SpillFile) reserve(size int) (file *os.File, offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if f.file, err = os.CreateTemp(f.run.TempDir, "spill"); err != nil {
			return nil, 0, err
		}
	}
	f.size += int64(size)
	return f.file, f.size - int64(size), nil
}

// Read returns the bytes at e, in buffer's memory if there is room.
func (f *SpillFile) Read(e Extent, buffer []byte) ([]byte, error) {
	buffer = reuse.Resized(buffer, e.Size)
	_, err := f.file.ReadAt(buffer, e.Offset)
	return buffer, spillError(err)
}

// Close deletes the file. Appending after that starts a new one.
func (f *SpillFile) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != nil {
		// What cannot be removed now goes when the database is next opened.
		_ = f.file.Close()
		_ = os.Remove(f.file.Name())
		f.file, f.size = nil, 0
	}
}

func spillError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return sqlerr.New(sqlerr.DiskFull, "the disk has no room for the query's temporary file: %w", err)
	}
	return sqlerr.New(sqlerr.IO, "the query's temporary file: %w", err)
}
