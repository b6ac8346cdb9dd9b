package bind

import (
	"slices"
	"sync"
)

// Notices gathers what a statement tells its client. Its methods may be called concurrently.
type Notices struct {
	mu    sync.Mutex
	texts []string
}

// Add takes a notice, unless it is a repeat or there are many already.
func (n *Notices) Add(text string) {
	const most = 100
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.texts) < most && !slices.Contains(n.texts, text) {
		n.texts = append(n.texts, text)
	}
}

// Set replaces the notices with a report that must reach the client whole.
func (n *Notices) Set(texts []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.texts = texts
}

// List returns the notices so far.
func (n *Notices) List() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.texts)
}
