package export

import (
	"context"
	"io"
	"os"

	"arrayd/internal/formats"
	"arrayd/internal/formats/regionsink"
)

func init() {
	for _, f := range regionsink.Formats {
		format := &Format{Name: f.Name, endings: f.Endings, write: writeRegions, regionText: f, isBrief: f.IsBrief}
		if f.IsIndexed() {
			format.write, format.writeAt, format.isBinary = nil, writeIndexed, true
		}
		register(format)
	}
}

// arrange returns the layout of the result's regions, and the places of the attributes that are their features.
func (j *job) arrange(ctx context.Context) (layout *regionsink.Layout, features []int, err error) {
	if err := j.relocate(ctx); err != nil {
		return nil, nil, err
	}
	features = j.allFeatures()
	if j.Format.regionText.IsSignal {
		value, err := j.valueAttribute("value")
		if err != nil {
			return nil, nil, err
		}
		features = []int{value}
	}
	sizes, err := j.readSizes(ctx)
	if err != nil {
		return nil, nil, err
	}
	layout, err = j.Format.regionText.Layout(j.describeFeatures(features), regionsink.Options{Header: j.Header, Notices: j.Notices, Sizes: sizes})
	return layout, features, err
}

// writeRegions writes the regions of all samples as one file.
func writeRegions(ctx context.Context, j *job, out io.Writer) error {
	layout, features, err := j.arrange(ctx)
	if err != nil {
		return err
	}
	return j.receiveRegions(ctx, byPosition, features, func() formats.Sink { return layout.NewSink(out) })
}

// writeIndexed is [writeRegions] for bigWig and bigBed.
func writeIndexed(ctx context.Context, j *job, out *os.File) error {
	layout, features, err := j.arrange(ctx)
	if err != nil {
		return err
	}
	sink, err := layout.NewFileSink(out)
	if err != nil {
		return err
	}
	return j.receiveRegions(ctx, byPosition, features, func() formats.Sink { return sink })
}

// writeSamples writes a file for each sample.
func (j *job) writeSamples(ctx context.Context, folder string) error {
	layout, features, err := j.arrange(ctx)
	if err != nil {
		return err
	}
	samples, err := j.readSamples(ctx)
	if err != nil {
		return err
	}
	sink := layout.NewFolder(folder, samples)
	if err := j.receiveRegions(ctx, bySample, features, func() formats.Sink { return sink }); err != nil || !j.isWholeDataset() {
		return err
	}
	return sink.AddEmptySamples()
}
