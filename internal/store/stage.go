package store

import (
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"arrayd/internal/budget"
)

// stage gathers one write's encoded blocks into segments that nobody sees yet. It holds
// at most two segments in memory: one that fills while the one before is being ingested.
type stage struct {
	db     *DB
	table  *Table
	memory *budget.Budget

	mu       sync.Mutex
	blocks   []*storedBlock
	bytes    int64
	segments []*segment
	ingests  errgroup.Group
}

// add stages a block. It may be called concurrently.
func (s *stage) add(b *storedBlock) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocks = append(s.blocks, b)
	s.bytes += b.storedBytes()
	s.memory.Take(b.storedBytes())
	if s.bytes < int64(s.db.segmentBytes) {
		return nil
	}
	return s.startIngest()
}

func (s *stage) startIngest() error {
	if err := s.wait(); err != nil {
		return err
	}
	blocks, bytes := s.blocks, s.bytes
	s.blocks, s.bytes = nil, 0
	segment := s.db.newSegment(blocks, false)
	s.segments = append(s.segments, segment)
	s.ingests.Go(func() error {
		defer s.memory.Give(bytes)
		return s.db.ingest(segment, blocks)
	})
	return nil
}

// wait returns once the segments so far can be read.
func (s *stage) wait() error {
	err := s.ingests.Wait()
	if frozen := s.db.writable(); frozen != nil {
		return frozen
	}
	if err != nil {
		return diskError("write", s.table.label(), err)
	}
	return nil
}

// withdraw takes back the blocks that are in no segment yet. They stay readable from
// memory, and are stored only if they are added again.
func (s *stage) withdraw() []*storedBlock {
	blocks := s.blocks
	s.blocks, s.bytes = nil, 0
	return blocks
}

// settle ingests the remaining blocks, unless they are few enough for the commit's batch.
// Afterwards every block can be read.
func (s *stage) settle() error {
	if s.bytes > int64(s.db.inlineBytes()) {
		if err := s.startIngest(); err != nil {
			return err
		}
	}
	return s.wait()
}

// finish puts the blocks that settle left in the commit's batch.
func (s *stage) finish(commit *pebble.Batch) error {
	blocks := s.withdraw()
	if len(blocks) == 0 {
		return nil
	}
	s.segments = append(s.segments, s.db.newSegment(blocks, true))
	return writeColumns(blocks, func(key, value []byte) error { return commit.Set(key, value, nil) })
}

// abandon drops what was ingested.
func (s *stage) abandon() {
	_ = s.ingests.Wait() // the write has failed already
	s.db.janitor.discard(s.segments)
}
