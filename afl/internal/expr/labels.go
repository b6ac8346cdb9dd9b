package expr

import (
	"fmt"
	"math"
	"strings"

	"arrayd/afl/internal/syntax"
	"arrayd/array"
	"arrayd/internal/chromosome"
	"arrayd/internal/kernel"
	"arrayd/internal/sqlerr"
)

// compareLabel compares a labelled column with a string. Labels are in the order of their numbers.
func (b binder) compareLabel(source syntax.Node, op kernel.Op, column, text *Expr) (*Expr, error) {
	label, isConstant := text.folded().Constant()
	switch {
	case isConstant:
	case op == kernel.Eq || op == kernel.Ne || !text.has(readsColumns|random):
		return comparison(source, op, convert(column, array.String), text), nil
	default:
		return nil, sqlerr.At(source.Pos(), sqlerr.TypeMismatch, "%.60s has labels, which only = and <> compare with a string that varies", column).
			WithHint("To compare the text, write string(" + column.String() + ").")
	}
	number := array.Value{Type: array.Int64, Null: label.Null}
	if label.Null == 0 {
		var found bool
		if number.Int, found = LookupLabel(column.labels, label.Text, b); !found {
			number.Int = math.MinInt64 // no coordinate, so that only <> holds
			if op != kernel.Ne {
				op = kernel.Eq
			}
		}
	}
	return comparison(source, op, convert(column, array.Int64), constant(number, text.source)), nil
}

// LookupLabel returns the coordinate that carries a label. It sends a notice if none does, or
// if the label is a later spelling of a chromosome, which the arrays loaded before it lack.
func LookupLabel(labels *array.Labels, text string, env Environment) (int64, bool) {
	number, found := labels.Number(text)
	if !found {
		const mostShown = 60
		shown := array.Value{Type: array.String, Text: text[:min(len(text), mostShown)]}
		env.Notice(strings.TrimSpace("the label " + shown.String() + " is unknown, so it matches nothing. " + nearLabels(labels, text)))
		return number, false
	}
	for _, other := range []string{chromosome.UCSC(text), chromosome.Ensembl(text)} {
		if earlier, ok := labels.Number(other); ok && earlier < number {
			env.Notice(fmt.Sprintf("the label '%s' does not match the chromosome that earlier loads call %s.", text, other))
		}
	}
	return number, true
}

// nearLabels names the labels that text may have meant.
func nearLabels(labels *array.Labels, text string) string {
	all, wanted := labels.Texts(), bareLabel(text)
	var near []string
	for _, label := range all {
		if bareLabel(label) == wanted {
			near = append(near, label)
		}
	}
	if len(near) == 0 {
		return sqlerr.Suggest(text, all)
	}
	return "Did you mean " + strings.Join(near, " or ") + "?"
}

// bareLabel returns what the spellings of a chromosome's name have in common: chr1, Chr01 and 1; chrM and MT.
func bareLabel(label string) string {
	bare := strings.TrimLeft(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(label)), "chr"), "0")
	if bare == "mt" {
		return "m"
	}
	return bare
}
