// Package reuse helps loops over batches to keep their scratch memory from one batch to the next.
package reuse

import "slices"

// Resized returns a slice of length n, in the memory of s if that is large enough. Its elements are not cleared.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
