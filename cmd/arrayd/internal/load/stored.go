package load

import (
	"bufio"
	"errors"
	"io"
	"os"

	"arrayd/internal/formats"
)

// storedFile is a sample's file as it is stored. Its bytes go to progress as they are read.
type storedFile struct {
	*bufio.Reader
	// file is nil for standard input.
	file     *os.File
	progress io.Writer
	// spool is a copy of a pipe.
	spool *os.File
}

func (l *Load) openStored(path string, progress io.Writer) (*storedFile, error) {
	stored, source := &storedFile{progress: progress}, l.options.Stdin
	if path != Stdin {
		var err error
		if stored.file, err = os.Open(path); err != nil {
			return nil, fileError(path, err)
		}
		source = stored.file
	}
	stored.Reader = bufio.NewReader(io.TeeReader(source, progress))
	return stored, nil
}

// whole serves a format that must seek, and is called before anything has been consumed.
func (s *storedFile) whole() (io.ReaderAt, int64, error) {
	if s.file != nil {
		if info, err := s.file.Stat(); err != nil {
			return nil, 0, err
		} else if info.Mode().IsRegular() {
			return s, info.Size(), nil
		}
	}
	var err error
	if s.spool, err = formats.NewScratchFile(); err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(s.spool, s.Reader)
	return s.spool, size, err
}

func (s *storedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	_, _ = s.progress.Write(p[:n]) // a progress bar is no reason to fail
	return n, err
}

func (s *storedFile) Close() (err error) {
	for _, file := range []*os.File{s.file, s.spool} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}
