package agg

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
)

func init() {
	register(Function{
		Signature:  "mode(attribute)",
		Help:       "The value that occurs most often, or the least of those if there are several. It is null if there are no values.",
		Example:    "aggregate(build(<v:int64>[i=0:6], i % 3), mode(v))",
		keepsValue: true,
		make: func(args arguments) Aggregate {
			s := &summary{codeType: args.input, exact: true, commonest: true, result: func(s findings) array.Value {
				if s.commonestTimes == 0 {
					return array.Value{Type: args.input, Null: 1}
				}
				s.commonest.Float += 0 // -0 counts as 0, and becomes it here, whichever of them came first
				return s.commonest
			}}
			return s.aggregate(plan.Column{Type: args.input})
		},
	})
}
