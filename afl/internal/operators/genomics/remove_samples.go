package genomics

import (
	"fmt"

	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "remove_samples(dataset, predicate)",
		Help: "Makes new versions of DATASET_RD and DATASET_MD, in one commit, without the samples that samples() would choose. Their sids " +
			"are not used again. It reports the number of regions removed.",
		Example: "store_dataset(example(peaks), DS); remove_samples(DS, cell = 'K562'); scan(DS_RD)",
		Traits:  traits.Change,
		Command: bindRemoveSamples,
	})
}

func bindRemoveSamples(c *bind.Call) (*bind.Command, error) {
	if err := c.Arity(2, 2); err != nil {
		return nil, err
	}
	chosen, err := bindChosenSamples(c)
	if err != nil {
		return nil, err
	}
	arrays, md := chosen.arrays, chosen.criterion.md
	return &bind.Command{Targets: arrays, Run: func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		doomed, err := chosen.criterion.evaluate(r, chosen.criterion.plan())
		if err != nil {
			return bind.Outcome{}, err
		}
		return keepingSids(txn, chosen.dataset, func() (bind.Outcome, error) {
			first, err := deleteWhere(txn, arrays[0], chosen.regions.shape(), doomed.condition(region.Sid))
			if err != nil {
				return bind.Outcome{}, err
			}
			second, err := deleteWhere(txn, arrays[1], md.node.Shape(), doomed.condition(md.sid))
			outcome := write.Outcome(first, second)
			outcome.Tag = fmt.Sprint("DELETE ", first.Cells)
			return outcome, err
		})
	}}, nil
}

func deleteWhere(txn *store.Txn, name string, shape plan.Shape, c where.Condition) (write.Written, error) {
	deletion, err := txn.Delete(name, store.DeleteOptions{
		Columns: shape.Set(c.Column), Where: []*where.Condition{&c},
		NewMatcher: func() plan.Selector { return plan.ConditionSelector(c) },
	})
	return write.Written{Name: name, Version: deletion.Version, Cells: deletion.Cells}, err
}
