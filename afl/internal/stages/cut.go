package stages

import (
	"slices"

	"arrayd/afl/internal/plan"
)

// cutter finds the pieces of a statement.
type cutter struct{ sizing }

// cut finds the pieces of o and of all within it. Lazy means that only the first of o's cells
// may be read, so that tasks could do needless work, and meet errors that the server would not.
func (c cutter) cut(o *operand, lazy bool) {
	rule, name := ruleOf(o), o.operator()
	lazy = lazy && !rule.eager
	for _, inner := range o.operands {
		c.cut(inner, lazy || name == "limit")
	}
	switch _, scattered := o.node.(Scattered); {
	case lazy:
	case scattered && len(o.operands) == 0:
		o.piece = sourcePiece(o, received)
	case o.scan() != nil:
		o.piece = sourcePiece(o, stored)
	case rule.cut != nil:
		o.piece = rule.cut(c, o)
	}
}

// agreement says whether a column may stand at a place in a key.
type agreement func(place, column int) bool

// together returns a piece of o in which cells that agree in the given columns are in one task.
func (c cutter) together(o *operand, columns []int) *piece {
	return c.arrange(o, columns, o.cells, among(columns))
}

func among(columns []int) agreement {
	return func(_, column int) bool { return slices.Contains(columns, column) }
}

// ranged returns a piece of o whose key is the first few of the given columns. Cells says how much work is to be shared.
func (c cutter) ranged(o *operand, columns []int, cells float64) *piece {
	return c.arrange(o, columns, cells, leading(columns))
}

func leading(columns []int) agreement {
	return func(place, column int) bool { return place < len(columns) && columns[place] == column }
}

// togetherInOrder is [cutter.together] for an operator that takes the cells of a group in row-major order.
func (c cutter) togetherInOrder(o *operand, columns []int) *piece {
	p, dims := c.together(o, columns), plan.Span(0, o.shape().Rank)
	if p.inputs[0].from == o.piece {
		// Runs are merged in the order of their tasks, so it is enough that those follow each other.
		if from := c.inPlace(o.piece, dims, o.cells, leading(dims)); from != nil {
			p.inputs[0].from, p.inputs[0].Stable = from, true
		}
	}
	return p
}

func (c cutter) arrange(o *operand, columns []int, cells float64, agrees agreement) *piece {
	if kept := c.inPlace(o.piece, columns, cells, agrees); kept != nil {
		return kept
	}
	return exchanged(o, o.supplier(), columns)
}

// inPlace returns p with a key that agrees, if it can have one and an exchange by the columns would be no better.
func (c cutter) inPlace(p *piece, columns []int, cells float64, agrees agreement) *piece {
	if p == nil {
		return nil
	}
	if !p.open {
		agreed := 0
		for agreed < len(p.carried) && agrees(agreed, p.carried[agreed]) {
			agreed++
		}
		if agreed == 0 {
			return nil
		}
		return p.narrowed(agreed)
	}

	// Times are in passes over the cells. To skip a cell in a block that is fetched anyway costs little.
	const exchange, skipping, laterColumn = 4, 1.0 / 8, 1.0 / 4
	tasks, boxes := float64(c.tasks(cells, 0)), boxesOf(p.inputs[0].at, nil)
	var best *piece
	least := exchange / tasks
	for d, column := range p.carried {
		if !agrees(0, column) {
			continue
		}
		values, overlap := spread(boxes, d)
		time := (1 + (tasks-1)*overlap*skipping) / min(tasks, values)
		// An earlier column is likelier to suit the operators above too.
		time *= 1 + laterColumn*float64(slices.Index(columns, column))
		if time <= least || len(columns) == 1 && values <= tasks {
			best, least = p.keyed(d), time
		}
	}
	return best
}

// paired returns the piece of two operands in which cells that are equal on their keys are in one task.
// Its key is carried by the first.
func (c cutter) paired(first *piece, firstKeys []int, second *operand, secondKeys []int) *piece {
	columns := first.carriedOn(moved(firstKeys, secondKeys))
	return first.beside(c.ranged(second, columns, max(first.top.cells, second.cells)))
}

// alike is [cutter.paired] if the first is divided by its keys already, and the second can be where it lies. Otherwise it is nil.
func (c cutter) alike(first *operand, firstKeys []int, second *operand, secondKeys []int) *piece {
	if first.piece == nil || first.piece.open {
		return nil
	}
	columns := first.piece.carriedOn(moved(firstKeys, secondKeys))
	if slices.Contains(columns, -1) {
		return nil
	}
	other := c.inPlace(second.piece, columns, max(first.cells, second.cells), leading(columns))
	if other == nil || len(other.carried) < len(columns) {
		return nil
	}
	return first.piece.beside(other)
}

// forWriting returns a piece of o whose tasks each give a range of its row-major order, so that their blocks do not overlap.
func (c cutter) forWriting(o *operand) *piece {
	return c.ranged(o, plan.Span(0, o.shape().Rank), o.cells)
}
