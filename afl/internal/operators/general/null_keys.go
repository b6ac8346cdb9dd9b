package general

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/lex"
)

// withoutNulls drops the cells that have a null in any of the key columns. Losing cells is
// easily overlooked, as after an outer join, so the first one that is dropped draws a notice.
func withoutNulls(c *bind.Call, input plan.Node, keys []int) plan.Node {
	shape := input.Shape()
	keys = slices.DeleteFunc(slices.Clone(keys), func(key int) bool { return !shape.Columns[key].Nullable })
	if len(keys) == 0 {
		return input
	}
	dropped := func(key int) {
		name := lex.QuoteName(shape.Columns[key].Name)
		remedy := fmt.Sprintf("apply iif(%s is null, VALUE, %[1]s) and use that instead", name)
		if slices.Contains(bind.OperatorOf(c.Syntax).Keywords, "nulls") {
			remedy = "add nulls:true"
		}
		c.Notices.Doubt(fmt.Sprintf("%s leaves out the cells whose %s is null. To keep them, %s; "+
			"to leave them out without this notice, filter by %[2]s is not null first.", c.Syntax.Name, name, remedy))
	}
	return plan.Filter{
		Input: input, Label: "filter no null in " + strings.Join(shape.Names(keys), ", "), Reads: keys, OnlyDropsNulls: true,
		NewSelector: func() plan.Selector { return notNullSelector(keys, dropped) },
	}
}

// notNullSelector calls dropped the first time that each key has a null.
func notNullSelector(keys []int, dropped func(key int)) plan.Selector {
	var all, some []int32
	reported := make([]bool, len(keys))
	return func(b *chunk.Batch) ([]int32, error) {
		for len(all) < b.Len {
			all = append(all, int32(len(all)))
		}
		kept := all[:b.Len]
		for k, key := range keys {
			v := &b.Cols[key]
			if bytes.Count(v.Nulls, []byte{0}) == len(v.Nulls) {
				continue
			}
			some = slices.DeleteFunc(append(some[:0], kept...), func(i int32) bool { return v.IsNull(int(i)) })
			kept = some
			if !reported[k] {
				reported[k] = true
				dropped(key)
			}
		}
		return kept, nil
	}
}
