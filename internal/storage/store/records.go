package store

import (
	"strings"

	"github.com/RaduBerinde/btreemap"
)

// recordSet has a catalogue's records. Its one implementation is generic, and so is kept behind an
// interface for the reason that [pebbleOf] gives.
type recordSet interface {
	get(key string) (value []byte, found bool)
	withPrefix(prefix string) map[string][]byte
	// set deletes the record if the value is nil.
	set(key string, value []byte)
	// clone takes constant time. It writes to the original, so it must not run beside another clone.
	clone() recordSet
}

// recordTree is a copy-on-write tree, since each step of a view changes a few of what may be very many records.
type recordTree struct {
	tree *btreemap.BTreeMap[string, []byte]
}

func newRecordSet() recordSet {
	const degree = 8
	return recordTree{btreemap.New[string, []byte](degree, strings.Compare)}
}

func (r recordTree) get(key string) ([]byte, bool) {
	_, value, found := r.tree.Get(key)
	return value, found
}

func (r recordTree) withPrefix(prefix string) map[string][]byte {
	found := map[string][]byte{}
	for key, value := range r.tree.Ascend(btreemap.GE(prefix), btreemap.Max[string]()) {
		if !strings.HasPrefix(key, prefix) {
			break
		}
		found[key] = value
	}
	return found
}

func (r recordTree) set(key string, value []byte) {
	if value == nil {
		r.tree.Delete(key)
	} else {
		r.tree.ReplaceOrInsert(key, value)
	}
}

func (r recordTree) clone() recordSet { return recordTree{r.tree.Clone()} }
