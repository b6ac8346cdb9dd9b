package bind

import (
	"fmt"

	"arrayd/afl/internal/pipeline/plan"
)

// DoubtLabels is for an operator that matches the numbers of two columns, or copies the numbers of one into the other.
// If different arrays label the columns, the user sees texts and probably expects those to be matched or copied.
func (c *Call) DoubtLabels(ours, theirs plan.Column) {
	if ours.Labels != "" && theirs.Labels != "" && ours.Labels != theirs.Labels {
		c.Notices.Doubt(fmt.Sprintf("%s pairs %s, which is labelled by %s, with %s, which is labelled by %s. It goes by their numbers, not by their labels. "+
			"To go by the labels, use their text, which string() gives. If this is meant, give them the same labels with cast.",
			c.Syntax.Name, ours.Name, ours.Labels, theirs.Name, theirs.Labels))
	}
}
