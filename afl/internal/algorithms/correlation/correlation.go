// Package correlation correlates every sample of an array with every other.
//
// The array's first dimension numbers the samples. The other coordinates of a cell say which feature, such
// as a region, its value belongs to. As in pandas, two samples are compared on the features for which both
// have a finite value. Any other feature is a gap in one of them.
//
// The work has two phases.
//
//  1. [Read] lays the cells out as a matrix with a row for each sample and a column for each feature. Only the
//     list of features must fit in memory. The rows are cut into strips, which are kept in a spool.
//  2. [Matrix.Correlations] cuts the samples into tiles, and a worker takes one pair of tiles through all the
//     strips. It subtracts each sample's mean, so the sums that it needs are just matrix products.
//
// A few pairs cannot be had from those products, and are computed one by one: see pair.go.
//
// A pair's products are added up feature by feature in one order, however large the tiles are. So
// the result is the same to the bit on any number of threads and with any memory.
package correlation

import (
	"arrayd/afl/internal/pipeline/exec"
)

// Method is what is correlated.
type Method uint8

const (
	// Pearson correlates the values.
	Pearson Method = iota
	// Spearman correlates their ranks. Equal values share the mean of their ranks.
	Spearman
	// Covariance gives the sample covariance of the values, in place of a correlation.
	Covariance
)

// Reserve takes memory that the work cannot do without, or fails. It may be called concurrently. What names it in the error.
type Reserve func(bytes int64, what string) error

// stripLength is how many features are multiplied at a time. Four rows of a strip stay in the first-level
// cache, and they would compete for the same lines of it if the length were a power of two.
const stripLength = 504

// Matrix is the values of all samples.
type Matrix struct {
	run     *exec.Run
	method  Method
	reserve Reserve
	spool   *exec.Spool
	// samples is in the order of their numbers.
	samples  []*sample
	features int
}

// sample is one row of a matrix.
type sample struct {
	number int64
	// strips has the values, or for Spearman their ranks, with NaN for a gap. Until the matrix is
	// complete they are in the order of the sample's cells, and featureIDs has the feature of each.
	// It is empty if those are the IDs from 0 on.
	strips, featureIDs []exec.Page
	cells              int
	// present counts the values that are no gaps, and squares is the sum of their squared deviations from their mean.
	present       int
	mean, squares float64
}

func (m *Matrix) hasGaps(s *sample) bool { return s.present < m.features }
