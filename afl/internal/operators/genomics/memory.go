package genomics

import (
	"github.com/dustin/go-humanize"

	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
)

// insist takes memory that an operator cannot do without.
func insist(memory *budget.Budget, bytes int64, operator, what string) error {
	if needed := memory.Used() + bytes; !memory.Insist(bytes) {
		return sqlerr.New(sqlerr.OutOfMemory, "%s: holding %s takes %s, more than is free of the %s for queries",
			operator, what, humanize.IBytes(uint64(needed)), humanize.IBytes(uint64(memory.Limit()))).
			WithHint("Use fewer regions or attributes, or give the server more --memory.")
	}
	return nil
}

// insistUpTo raises what memory holds to the given bytes, if it holds less.
func insistUpTo(memory *budget.Budget, bytes int, operator, what string) error {
	if more := int64(bytes) - memory.Used(); more > 0 {
		return insist(memory, more, operator, what)
	}
	return nil
}
