// Package manual gathers what operators, aggregates and functions say of themselves, for
// help and for the reference page.
package manual

import (
	"slices"
	"strings"

	"arrayd/afl/internal/agg"
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/expr"
)

// Entry describes one name.
type Entry struct {
	Name string
	// Kind is operator, aggregate or function.
	Kind            string
	Signature, Help string
	// Example is statements that run on an empty database.
	Example string
}

// All returns the operators, then the aggregates, then the functions, each by name.
func All() []Entry { return slices.Concat(operators(), Aggregates(), functions()) }

func operators() (entries []Entry) {
	for _, op := range bind.Operators() {
		entries = append(entries, Entry{op.Name(), "operator", op.Signature, op.Help, op.Example})
	}
	return entries
}

// Aggregates returns the aggregates, by name.
func Aggregates() (entries []Entry) {
	for _, f := range agg.Functions() {
		entries = append(entries, Entry{f.Name(), "aggregate", f.Signature, f.Help, f.Example})
	}
	return entries
}

func functions() (entries []Entry) {
	for _, f := range expr.Functions() {
		example := "project(apply(build(<v:int64>[i=0:0], 0), result, " + f.Example + "), result)"
		entries = append(entries, Entry{f.Name, "function", strings.Join(f.Signatures, "; "), f.Help, example})
	}
	return entries
}
