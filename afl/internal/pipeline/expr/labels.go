package expr

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/lex"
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
		number.Int, found = column.labels.Number(label.Text)
		if !found && isOrdering(op) {
			b.Notice(strings.TrimSpace(fmt.Sprintf("%s is not a label of %s, so %s holds for no cell. Labels are in the order of their coordinates; "+
				"to compare their text, write string(%[2]s). %[4]s", excerpt(label.Text), column, source, nearLabels(column.labels, label.Text))))
		} else {
			doubtLabel(column.labels, column.labelArray, label.Text, b)
		}
		if !found {
			number.Int = math.MinInt64 // no coordinate, so that only <> holds
			if op != kernel.Ne {
				op = kernel.Eq
			}
		}
	}
	return comparison(source, op, convert(column, array.Int64), constant(number, text.source)), nil
}

func isOrdering(op kernel.Op) bool { return op != kernel.Eq && op != kernel.Ne }

// doubtOtherLabels sends a notice if two columns that different arrays label are compared, since equal numbers may have different labels.
func (b binder) doubtOtherLabels(x, y *Expr) {
	if ours, theirs := x.LabelArray(), y.LabelArray(); ours != "" && theirs != "" && ours != theirs {
		b.Notice(fmt.Sprintf("%s, which is labelled by %s, is compared with %s, which is labelled by %s, by their numbers. "+
			"To compare the labels, write string(%[1]s) and string(%[3]s). To compare the numbers without this notice, write int64(%[1]s).", x, ours, y, theirs))
	}
}

// doubtLabelNumber sends a notice if a labelled column is compared with a number, which stands for a
// coordinate and not for the label that users see. Equality is spared unless a label looks like the number.
func (b binder) doubtLabelNumber(op kernel.Op, column, other *Expr) {
	if column.labels == nil || !other.typ.IsNumeric() {
		return
	}
	number, isConstant := other.folded().Constant()
	if !isConstant || number.Null != 0 {
		return
	}
	advice := fmt.Sprintf("To compare the coordinates without this notice, write int64(%s).", column)
	if isOrdering(op) && len(column.labels.Texts()) > 0 {
		b.Notice(fmt.Sprintf("%s has labels, so %s is compared with its coordinates, not with the labels that results show. "+
			"Compare it with a label in quotes, or write double(string(%[1]s)) if the labels are numbers. %[3]s", column, number, advice))
		return
	}
	for _, label := range column.labels.Texts() {
		if at, _ := column.labels.Number(label); bareLabel(label) == bareLabel(number.String()) && fmt.Sprint(at) != number.String() {
			b.Notice(fmt.Sprintf("%s has labels, so %s means that coordinate, not the label %s. Put the label in quotes. %s", column, number, excerpt(label), advice))
			return
		}
	}
}

// LookupLabel returns the coordinate that carries a label of the named array. It sends a notice if the label is doubtful.
func LookupLabel(labels *array.Labels, labelArray, text string, env Environment) (int64, bool) {
	doubtLabel(labels, labelArray, text, env)
	return labels.Number(text)
}

// doubtLabel sends a notice if no coordinate carries a label, or if the cells spell that chromosome
// another way. All datasets share their labels, so that a label exists says nothing of these cells.
func doubtLabel(labels *array.Labels, labelArray, text string, env Environment) {
	number, found := labels.Number(text)
	if !found {
		noun := cmp.Or(map[string]string{array.Chromosomes: "chromosome", array.Strands: "strand"}[labelArray], "label")
		advice := cmp.Or(nearLabels(labels, text), "scan("+lex.QuoteName(labelArray)+") lists those that exist.")
		env.Notice(fmt.Sprintf("the %s %s is unknown, so it matches nothing. %s", noun, excerpt(text), advice))
		return
	}
	for _, other := range []string{chromosome.UCSC(text), chromosome.Ensembl(text)} {
		otherNumber, exists := labels.Number(other)
		if !exists || other == text {
			continue
		}
		// Of cells that cannot be looked at, the spelling that the database met first is the likelier.
		if has, known := env.HasLabel(labelArray, otherNumber); has || !known && otherNumber < number {
			env.Notice(fmt.Sprintf("the label '%s' does not match the chromosome that was loaded as %s.", text, other))
		}
	}
}

// excerpt returns the start of a label as a string constant.
func excerpt(label string) string {
	const mostShown = 60
	return array.Value{Type: array.String, Text: label[:min(len(label), mostShown)]}.String()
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
