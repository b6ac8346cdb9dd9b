package bind

import (
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// This file writes out the operands that a user may leave out. The tree of
//
//	samples(PEAKS_RD, cell = 'K562')
//
// has the syntax samples(PEAKS_RD, PEAKS_MD, cell = 'K562'). A view stores that, and so follows changes of the
// metadata. A task is sent that, and so needs no knowledge of where its cells came from.

// Supply adds an operand to the call as a keyword argument, and returns it for the operator to bind.
func (c *Call) Supply(keyword string, operand syntax.Node) (syntax.Node, error) {
	if !slices.Contains(c.operator.Keywords, keyword) {
		panic(c.Syntax.Name + " does not list the keyword " + keyword)
	}
	return c.supply(operand, func(call *syntax.Call, operand syntax.Node) {
		call.Keywords = append(slices.Clip(call.Keywords), syntax.Keyword{Name: keyword, Value: operand, At: call.At})
	})
}

// SupplyAt is [Call.Supply] for an operand that takes the place of the positional arguments from from up to to.
func (c *Call) SupplyAt(from, to int, operand syntax.Node) (syntax.Node, error) {
	return c.supply(operand, func(call *syntax.Call, operand syntax.Node) {
		call.Args = slices.Replace(slices.Clone(call.Args), from, to, operand)
	})
}

func (c *Call) supply(operand syntax.Node, add func(*syntax.Call, syntax.Node)) (syntax.Node, error) {
	// What is supplied may repeat an operand, so nested calls could double the text at each level.
	const mostNodes = 20_000
	remaining := mostNodes
	operand = copyWithin(operand, &remaining)
	if remaining < 0 {
		return nil, c.Errorf(c.Syntax, sqlerr.NestedTooDeeply, "it takes more than %d terms to say which samples these are", mostNodes).
			WithHint("Store an inner result first, with store_dataset.")
	}
	call := *c.tree.Syntax.(*syntax.Call)
	add(&call, operand)
	c.tree.Syntax = &call
	return operand, nil
}

// copyWithin returns a copy of n that shares no operand with it. It gives up when remaining falls below 0.
func copyWithin(n syntax.Node, remaining *int) syntax.Node {
	*remaining--
	operands := slices.Clone(syntax.Operands(n))
	for i := 0; i < len(operands) && *remaining >= 0; i++ {
		operands[i] = copyWithin(operands[i], remaining)
	}
	return syntax.WithOperands(n, operands)
}

// adopt puts an operand's syntax, to which something has been supplied, in the place of what was written.
func (t *Tree) adopt(position int, operand *Tree) {
	operands := slices.Clone(syntax.Operands(t.Syntax))
	operands[position] = operand.Syntax
	t.Syntax = syntax.WithOperands(t.Syntax, operands)
}
