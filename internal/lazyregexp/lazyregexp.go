// Package lazyregexp declares regular expressions that are compiled when they are first used.
// arrayd has some seventy, and compiling them all would be a third of the start-up of every command.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// New returns a function that returns the compiled pattern.
func New(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled() // so that a bad pattern fails even the tests that do not use it
	}
	return compiled
}
