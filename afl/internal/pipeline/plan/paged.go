package plan

import "arrayd/afl/internal/pipeline/exec"

// SortedRuns is states that are known to come from some stored runs, each in the order that [States.Sorted] asks for.
// The Merge and Finish of a [Decomposition] may read those in the place of the node.
type SortedRuns struct {
	Node
	Runs []PagedRun
}

// PagedRun is rows of integers that can be read from the end of any page on. Its methods may be called concurrently.
type PagedRun interface {
	Rows() int64
	// Pages returns the pages in order. A small run may have none, and is then read whole.
	Pages(r *exec.Run) ([]Page, error)
	// From returns all columns of the rows from a place on, which is 0 or the End of a page.
	From(r *exec.Run, place int64) (exec.Stream, error)
}

// Page describes consecutive rows of a [PagedRun], without their being read.
type Page struct {
	End int64
	// Highs has the greatest value of each column, and Sums the sum of its values.
	Highs, Sums []int64
}
