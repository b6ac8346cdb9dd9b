package testenv

import (
	"bytes"
	"sync"
)

// LogBuffer keeps what a server logs, for a test to read meanwhile.
type LogBuffer struct {
	mu    sync.Mutex
	bytes bytes.Buffer
}

func (b *LogBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.Write(p)
}

func (b *LogBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.String()
}

// Reset forgets what has been logged so far.
func (b *LogBuffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes.Reset()
}
