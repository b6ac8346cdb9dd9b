package afl

import (
	"context"
	"fmt"
	"io"

	"arrayd/afl/internal/ingest/dataset"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/genome/region"
)

// LoadMode says what [Engine.LoadDataset] does with a dataset that exists. Every mode
// but LoadUpdate creates one that does not. For an array, see [ArrayLoad].
type LoadMode uint8

const (
	// LoadCreate fails if the dataset exists.
	LoadCreate = LoadMode(dataset.Create)
	// LoadAppend adds samples, with sids above the highest that the dataset has ever used.
	LoadAppend = LoadMode(dataset.Append)
	// LoadReplace leaves the dataset with only the new samples, numbered from 1.
	LoadReplace = LoadMode(dataset.Replace)
	// LoadUpdate replaces each sample that has the name of a new one, keeping its sid, and adds the other new samples.
	// New metadata replace a sample's values under the same names. This mode is for datasets only.
	LoadUpdate = LoadMode(dataset.Update)
)

// LoadDataset reads the stream that arrayd load sends, to its end, and commits its samples
// to the arrays name_RD and name_MD at once. After an error nothing is stored. The result
// has the tag "COPY n", for n regions, and any warnings as its notices.
func (e *Engine) LoadDataset(ctx context.Context, name string, mode LoadMode, stream io.Reader) (*Result, error) {
	if err := checkLoad(ctx, region.RegionsOf(name), mode); err != nil {
		return nil, err
	}
	return e.start(ctx, "COPY DATASET "+name+" FROM STDIN", func(result *Result) error {
		result.notices.Limit = 0 // a load's report must reach the client whole
		outcome, err := dataset.Load(result.run, e.data, name, dataset.Mode(mode), stream, &result.notices)
		result.outcome = bind.Outcome{Tag: fmt.Sprint("COPY ", outcome.Regions), Written: outcome.Written}
		return err
	})
}
