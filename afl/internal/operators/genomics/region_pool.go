package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_pool(regions [, by:(name, ...)])",
		Help:      "Puts the regions of all samples into sample 1, without fusing any. " + byHelp,
		Example:   "region_pool(example(peaks))",
		Keywords:  groupKeywords,
		Traits:    acrossSamples(traits.Cost{Nanos: 80}),
		Bind: func(c *bind.Call) (plan.Node, error) {
			a, err := bindFirst(c, 1, 1)
			if err != nil {
				return nil, err
			}
			return bindPooling(c, a, func(a operand, _ *sampleGroups) plan.Node { return oneSample{a} })
		},
	})
}

type oneSample struct{ a operand }

func (n oneSample) Shape() plan.Shape { return n.a.resultShape(n.a.shape().Attrs()) }

func (n oneSample) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n oneSample) Push(c where.Condition) (plan.Node, bool) {
	if c.Column == region.Sid || c.Column >= region.X {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n oneSample) Plan(want plan.Request) *plan.Step {
	after := arrange(want, true)
	// The order is the wanted one without its first key, the sid.
	order := exec.By(pooledOrder[:max(min(len(after.order.Keys), len(place))-1, 0)]...)
	if after.number {
		order = exec.By(pooledOrder...)
	}
	order.Whole = max(after.order.Whole-1, 0)
	reads := after.columns.With()
	reads[region.Sid] = false
	return after.apply(plan.Over("region_pool", n.a.input(reads, order), func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		return inOnePart(r, withSid(in, func(_ *chunk.Batch, sids *chunk.Vector) { sids.SetConst(integer(1)) }), want.Order), nil
	}))
}

// withSid returns a stream whose cells have the sids that fill gives.
func withSid(s exec.Stream, fill func(in *chunk.Batch, sids *chunk.Vector)) exec.Stream {
	return s.Through(func() exec.Stage {
		var out chunk.Batch
		var sids chunk.Vector
		return func(in *chunk.Batch, emit exec.Emit) error {
			fill(in, &sids)
			out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
			out.Cols[region.Sid] = sids
			return emit(&out)
		}
	})
}
