// Package runs keeps the state of streams and views as runs: rows that are written once, in a
// transaction, and dropped whole.
//
// A small run is a record, so it lives in memory and costs a step almost nothing. Any other is a
// hidden array, so it is staged, cached, checked and backed up as arrays are, and may exceed memory.
// The bytes are described in docs/format.md.
package runs

import (
	"fmt"
	"slices"
	"strconv"

	"arrayd/internal/storage/store"
)

// Descriptor says where a run is and what it holds. It is stored as JSON, in the progress of the run's owner.
type Descriptor struct {
	ID    int64 `json:"id"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// TextBytes is the length of the texts and bytes in the rows, decoded. A state such as a median's has any number.
	TextBytes int64 `json:"text_bytes,omitempty"`
	// Sorted means that the rows are in the order that [plan.States.Sorted] asks for.
	Sorted bool `json:"sorted,omitempty"`
	// Raw means that the rows are a head's, and not the states of a core.
	Raw bool `json:"raw,omitempty"`
	// Removal means that the states take cells away.
	Removal bool `json:"removal,omitempty"`
	// Low and High bound the times that expire, or the first coordinate of the source's cells.
	Low  int64 `json:"low,omitempty"`
	High int64 `json:"high,omitempty"`
	// Cells counts the cells of a stored array that went into it.
	Cells int64 `json:"cells,omitempty"`
}

// Name returns the name of the record or the array that holds a run.
func Name(id int64) string { return store.HiddenPrefix + "run/" + strconv.FormatInt(id, 10) }

// Storage is a snapshot or a transaction.
type Storage interface {
	Table(name string) (*store.Table, bool)
	Record(key string) ([]byte, bool)
}

// Drop frees a run, once the snapshots that see it have gone.
func Drop(txn *store.Txn, id int64) error {
	if _, small := txn.Record(Name(id)); small {
		txn.DeleteRecord(Name(id))
		return nil
	}
	if err := txn.Remove(Name(id)); err != nil {
		return fmt.Errorf("dropping the state of a view: %w", err)
	}
	return nil
}

// Rows returns the number of rows in some runs.
func Rows(list []Descriptor) (rows int64) {
	for _, run := range list {
		rows += run.Rows
	}
	return rows
}

// Weight returns the work of merging some runs, counted in rows of a small, fixed size.
func Weight(list ...Descriptor) (weight int64) {
	const bytesPerRow = 16
	for _, run := range list {
		weight += max(run.Rows, max(run.Bytes, run.TextBytes)/bytesPerRow)
	}
	return weight
}

// Due returns how many of the last runs to merge now, which is 0 or at least 2. It waits for fanIn runs of about one
// weight, so that a value is rewritten a logarithmic number of times and a read meets few runs. A run that is full is never
// merged, and neither are those before it.
func Due(list []Descriptor, fanIn int, full func(Descriptor) bool) int {
	const few = 256
	n, weight := 0, int64(0)
	for _, run := range slices.Backward(list) {
		if full(run) || run.Raw != list[len(list)-1].Raw || n > 0 && Weight(run) > 2*max(weight, few) {
			break
		}
		n, weight = n+1, weight+Weight(run)
	}
	if n >= fanIn || n >= 2 && weight <= few {
		return n
	}
	return 0
}
