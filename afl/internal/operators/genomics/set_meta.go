package genomics

import (
	"fmt"

	"arrayd/afl/internal/ingest/dataset"
	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "set_meta(dataset, predicate, name, value)",
		Help: "Gives the samples that samples() would choose one value under a metadata name, in place of any that they had. A number is " +
			"stored as text, and null takes the name away. It reports the number of samples.",
		Example: "store_dataset(example(peaks), DS); set_meta(DS, cell = 'HepG2', cell, 'Hep G2'); sample_table(DS)",
		Traits:  traits.Change,
		Command: bindSetMeta,
	})
}

func bindSetMeta(c *bind.Call) (*bind.Command, error) {
	if err := c.Arity(4, 4); err != nil {
		return nil, err
	}
	chosen, err := bindChosenSamples(c)
	if err != nil {
		return nil, err
	}
	var name string
	if written, isName := c.Args[2].(*syntax.Name); isName {
		name = metadataName(written)
	} else if name, err = c.Text(c.Args[2]); err != nil {
		return nil, err
	}
	if name == "" && !c.Describing() {
		return nil, c.Errorf(c.Args[2], sqlerr.BadArgument, "the name is empty")
	}
	value, err := c.Converted(c.Args[3], array.String)
	if err != nil {
		return nil, err
	}
	if size := len(name) + len(value.Text); size > loadstream.MaxFrame {
		return nil, c.Errorf(c.Args[3], sqlerr.OverLimit, "the name and the value have %d bytes; the limit is %d", size, loadstream.MaxFrame)
	}
	return &bind.Command{Targets: chosen.arrays, Run: func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		sids, err := chosen.list(r)
		if err != nil || len(sids) == 0 {
			return bind.Outcome{Tag: "UPDATE 0"}, err
		}
		return keepingSids(txn, chosen.dataset, func() (bind.Outcome, error) {
			written, err := setValue(r, txn, chosen.arrays[1], sids, name, value)
			outcome := write.Outcome(written)
			outcome.Tag = fmt.Sprint("UPDATE ", len(sids))
			return outcome, err
		})
	}}, nil
}

func setValue(r *exec.Run, txn *store.Txn, metadataArray string, sids []int64, name string, value array.Value) (write.Written, error) {
	deletion, err := dataset.DeleteMetadata(txn, metadataArray, sids, func(_ int64, held loadstream.Pair) bool { return held.Name == name })
	if err != nil || value.Null != 0 {
		return write.Written{Name: metadataArray, Version: deletion.Version}, err
	}
	pairs := plan.Rows{Label: "the new value", Result: metadataListShape, Make: func(*exec.Run) (rows [][]array.Value, _ error) {
		for _, sid := range sids {
			rows = append(rows, []array.Value{integer(sid), integer(0), {Text: name}, value})
		}
		return rows, nil
	}}
	return write.Node(r, txn, metadataArray, store.Overwrite, hashed{metadata{node: pairs, sid: 0, name: 2, value: 3}})
}
