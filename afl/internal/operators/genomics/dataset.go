package genomics

import (
	"slices"
	"strings"

	"arrayd/afl/internal/ingest/dataset"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

// This file has what the operators share that name a dataset, and not one of its arrays.

// datasetNamed returns the dataset that a user means by a name, which may be that of one of its arrays.
func datasetNamed(c *bind.Call, name string) string {
	if _, isDataset := c.Snapshot.Table(region.MetadataOf(name)); isDataset {
		return name
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, region.RegionsOf("")), region.MetadataOf(""))
}

// datasetArrays returns the names of the regions and the metadata of a dataset that is to be changed.
func datasetArrays(c *bind.Call, n syntax.Node) (name string, arrays []string, err error) {
	if name, err = c.Name(n); err != nil {
		return "", nil, err
	}
	arrays = []string{region.RegionsOf(name), region.MetadataOf(name)}
	if _, err = c.Target(&syntax.Name{Name: arrays[0], At: n.Pos()}); err != nil {
		return "", nil, err
	}
	return name, arrays, nil
}

// keepingSids runs a change to a dataset, after which no append reuses the sid of a sample that has gone.
func keepingSids(txn *store.Txn, name string, change func() (bind.Outcome, error)) (bind.Outcome, error) {
	highest, err := dataset.HighestSid(txn.Snapshot(), name)
	if err != nil {
		return bind.Outcome{}, err
	}
	outcome, err := change()
	if err == nil {
		dataset.SetHighestSid(txn, name, highest)
	}
	return outcome, err
}

// chosenSamples is the samples of a dataset that a command is to change.
type chosenSamples struct {
	dataset   string
	arrays    []string
	regions   operand
	criterion *criterion
}

// bindChosenSamples binds the first two arguments: a dataset, and a predicate on its metadata.
func bindChosenSamples(c *bind.Call) (s chosenSamples, err error) {
	name, err := c.Name(c.Args[0])
	if err != nil {
		return s, err
	}
	at := c.Args[0].Pos()
	if s.dataset, s.arrays, err = datasetArrays(c, &syntax.Name{Name: datasetNamed(c, name), At: at}); err != nil {
		return s, err
	}
	if s.regions, err = bindOperand(c, &syntax.Name{Name: s.arrays[0], At: at}); err != nil {
		return s, err
	}
	md, err := bindMetadata(c, &syntax.Name{Name: s.arrays[1], At: at})
	if err != nil {
		return s, err
	}
	s.criterion, err = bindCriterion(c, md, c.Args[1])
	return s, err
}

// list returns the sids of the chosen samples, in order.
func (s chosenSamples) list(r *exec.Run) ([]int64, error) {
	chosen, err := s.criterion.evaluate(r, s.criterion.plan())
	if err != nil || !chosen.inverted {
		return chosen.sids, err
	}
	// The predicate holds for samples of which it knows nothing, and those may be in either array alone.
	var sids []int64
	for _, all := range []roster{{s.criterion.md.node, s.criterion.md.sid}, {s.regions.node, region.Sid}} {
		all = all.where(chosen.condition(0))
		more, err := all.sids(r, all.plan())
		if err != nil {
			return nil, err
		}
		sids = append(sids, more...)
	}
	slices.Sort(sids)
	return slices.Compact(sids), nil
}
