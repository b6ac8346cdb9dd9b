package genomics

import (
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/lex"
)

// This file finds metadata values that fail a test only because of how they are written.

// comparedText returns the constant text that n compares a bare name with by = or <>, and which of the two it uses.
func comparedText(c *bind.Call, n syntax.Node) (text, op string) {
	comparison, ok := n.(*syntax.Binary)
	if !ok || !slices.Contains([]string{"=", "<>", "!="}, comparison.Op) {
		return "", ""
	}
	name, other := comparison.X, comparison.Y
	if len(bind.ColumnNames(name)) == 0 {
		name, other = other, name
	}
	if _, isBare := name.(*syntax.Name); !isBare {
		return "", ""
	}
	value, err := c.Constant(other, array.String)
	if err != nil { // it is a number, or has the name in it
		return "", ""
	}
	return value.Text, comparison.Op
}

// noteOtherSpelling raises a doubt if no sample has the test's text as a value, but one has it in
// another case or with spaces around it. Passed is how many values passed the test.
func (md metadata) noteOtherSpelling(r *exec.Run, test valueTest, passed int) error {
	if test.text == "" || test.op == "=" && passed > 0 {
		return nil
	}
	var exists bool
	var alike string
	err := readAll(r, md.lookup(test.name), func(b *chunk.Batch) error {
		for i := range b.Len {
			value := b.Cols[md.value].Text(i)
			exists = exists || value == test.text
			if strings.EqualFold(strings.TrimSpace(value), strings.TrimSpace(test.text)) {
				alike = firstText(alike, value)
			}
		}
		return nil
	})
	if err == nil && !exists && alike != "" {
		md.notices.Doubt(fmt.Sprintf("no sample in %s has %s = %s, since case and spaces matter. Write %[2]s %[4]s %[5]s.",
			md.text, lex.QuoteName(test.name), lex.QuoteString(test.text), test.op, lex.QuoteString(alike)))
	}
	return err
}

// firstText returns a copy of whichever text sorts first, passing over an empty one. A notice that
// gives this example does not depend on the order in which the workers read.
func firstText(best, other string) string {
	if other != "" && (best == "" || other < best) {
		return strings.Clone(other)
	}
	return best
}

// nonNumbers keeps examples of the values that a comparison with a number could not read.
type nonNumbers struct {
	// A value with a digit, such as 1,5 or 10 mM, was meant as a number. One such as NA was not.
	withDigit, withoutDigit string
}

func (n *nonNumbers) add(text string) {
	if strings.ContainsAny(text, "0123456789") {
		n.withDigit = firstText(n.withDigit, text)
	} else {
		n.withoutDigit = firstText(n.withoutDigit, text)
	}
}

func (n *nonNumbers) report(md metadata, name string) {
	describe := func(value string) string {
		return fmt.Sprintf("a sample in %s has %s = %s, which is not a number, so it fails every comparison with one.", md.text, lex.QuoteName(name), lex.QuoteString(value))
	}
	switch {
	case n.withDigit != "":
		md.notices.Doubt(describe(n.withDigit) + fmt.Sprintf(" Load the value as a plain number such as 1.5, or choose it as text with %s = %s.",
			lex.QuoteName(name), lex.QuoteString(n.withDigit)))
	case n.withoutDigit != "":
		md.notices.Inform(describe(n.withoutDigit) + " Compare it as text to choose it.")
	}
}
