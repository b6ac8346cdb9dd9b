package delimited

import (
	"errors"
	"strings"
)

// The faults of a cell that opens with a quote.
var (
	ErrOpenQuote      = errors.New("a quote is never closed")
	ErrTextAfterQuote = errors.New("a field in quotes goes on after its closing quote")
)

// Grammar says how a line is cut into cells. A quote has a meaning only at the start of a cell.
type Grammar struct {
	Separator byte
	// Quotings has the ways in which a cell may be quoted.
	Quotings []Quoting
	// TrimsSpaces means that the spaces around a cell, or around its quotes, are no part of it.
	TrimsSpaces bool
	// NextLine, if set, lets a quoted cell span lines. It returns the ending of the latest line followed by
	// the next line, or "" if there is none.
	NextLine func() (string, error)
}

// Cell is one cell of a line.
type Cell struct {
	// Text may share the line's memory.
	Text string
	// Quote is the byte that the cell was quoted with, or 0. It is also set if the cell has a fault.
	Quote byte
	// IsLast means that no separator follows the cell.
	IsLast bool
}

// Cut returns the first cell of a line, which has no ending, and what follows the cell's separator.
func (g *Grammar) Cut(line string) (cell Cell, rest string, err error) {
	if g.TrimsSpaces {
		line = strings.TrimLeft(line, " ")
	}
	for i := range g.Quotings {
		if q := &g.Quotings[i]; line != "" && line[0] == q.Quote {
			return g.cutQuoted(q, line[1:])
		}
	}
	cell.Text, cell.IsLast = line, true
	if end := strings.IndexByte(line, g.Separator); end >= 0 {
		cell.Text, cell.IsLast, rest = line[:end], false, line[end+1:]
	}
	if g.TrimsSpaces {
		cell.Text = strings.TrimRight(cell.Text, " ")
	}
	return cell, rest, nil
}

// cutQuoted is Cut for what follows a cell's opening quote.
func (g *Grammar) cutQuoted(q *Quoting, line string) (cell Cell, rest string, err error) {
	cell.Quote = q.Quote
	var unescaped []byte
	end, hasEscapes := q.End(line)
	for end == len(line) {
		if g.NextLine == nil {
			return cell, "", ErrOpenQuote
		}
		unescaped = q.AppendUnescaped(unescaped, line)
		if line, err = g.NextLine(); err != nil {
			return cell, "", err
		}
		if line == "" {
			return cell, "", ErrOpenQuote
		}
		end, _ = q.End(line)
		hasEscapes = true
	}
	cell.Text, rest = line[:end], line[end+1:]
	if hasEscapes {
		cell.Text = string(q.AppendUnescaped(unescaped, cell.Text))
	}
	if g.TrimsSpaces && g.Separator != ' ' {
		rest = strings.TrimLeft(rest, " ")
	}
	switch {
	case rest == "":
		cell.IsLast = true
		return cell, "", nil
	case rest[0] != g.Separator:
		return cell, "", ErrTextAfterQuote
	}
	return cell, rest[1:], nil
}
