package dataset

import "arrayd/afl/internal/pipeline/exec"

// spool keeps the payloads of a stream: the latest in memory, and the rest in a file, which
// a small load never makes. Once all are added, workers may read at once.
type spool struct {
	file    *exec.SpillFile
	written int64
	latest  []byte
}

func (s *spool) add(payload []byte) (exec.Extent, error) {
	const latestBytes = 1 << 20
	if len(s.latest) >= latestBytes {
		if _, err := s.file.Append(s.latest); err != nil {
			return exec.Extent{}, err
		}
		s.written, s.latest = s.written+int64(len(s.latest)), s.latest[:0]
	}
	at := exec.Extent{Offset: s.written + int64(len(s.latest)), Size: len(payload)}
	s.latest = append(s.latest, payload...)
	return at, nil
}

// spoolReader is one worker's way to a spool. It keeps the pages of the file that it read last,
// since small payloads that are read together mostly lie together.
type spoolReader struct {
	*spool
	pages []spoolPage
}

// newReader returns a reader whose pages take about so many bytes at most. A piece lists its scaffolds as its file
// did, and they are read in the order of their numbers, so the pages should hold all the frames of a piece.
func (s *spool) newReader(bytes int) *spoolReader {
	const fewestPages, mostPages = 64, 2048
	return &spoolReader{spool: s, pages: make([]spoolPage, min(max(bytes/spoolPageBytes, fewestPages), mostPages))}
}

type spoolPage struct {
	offset int64
	data   []byte
}

const spoolPageBytes = 8 << 10

// Read returns a payload, in buffer's memory if there is room.
func (r *spoolReader) Read(at exec.Extent, buffer []byte) (_ []byte, err error) {
	if at.Offset >= r.written {
		return append(buffer[:0], r.latest[at.Offset-r.written:][:at.Size]...), nil
	}
	within := at.Offset % spoolPageBytes
	if at.Size > spoolPageBytes/8 || int(within)+at.Size > spoolPageBytes {
		return r.file.Read(at, buffer)
	}
	page, offset := &r.pages[at.Offset/spoolPageBytes%int64(len(r.pages))], at.Offset-within
	if page.data == nil || page.offset != offset {
		page.offset = offset
		if page.data, err = r.file.Read(exec.Extent{Offset: offset, Size: int(min(spoolPageBytes, r.written-offset))}, page.data); err != nil {
			page.data = nil
			return nil, err
		}
	}
	return append(buffer[:0], page.data[within:][:at.Size]...), nil
}
