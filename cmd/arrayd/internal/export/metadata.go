package export

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/internal/formats"
	"arrayd/internal/formats/matrixfile"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

// readSamples returns the names and metadata of the result's own samples.
func (j *job) readSamples(ctx context.Context) (formats.Samples, error) {
	if j.Metadata != "" {
		return samples.In(ctx, j.conn, j.Metadata)
	}
	return j.samplesOf(ctx, samples.Own)
}

// samplesOf returns the samples that a column of the result numbers, as the server knows them.
func (j *job) samplesOf(ctx context.Context, column string) (formats.Samples, error) {
	known, err := samples.Of(ctx, j.conn, j.written, column)
	if err != nil || j.Metadata != "" || column != samples.Own {
		return known, err
	}
	for _, sample := range known {
		if sample.Metadata != nil {
			return known, nil
		}
	}
	isOther := func(name string) bool { return !strings.HasSuffix(name, region.RegionsOf("")) }
	if datasets := slices.DeleteFunc(slices.Clone(j.description.SampleSources), isOther); len(datasets) > 1 {
		j.Notices.Doubt(fmt.Sprintf("the samples come from %s, so they are named by their sids. Give an array of their metadata with --meta.", strings.Join(datasets, " and ")))
	} else if sources := j.description.SampleSources; len(datasets) == 0 && len(sources) == 1 && len(known) > 1 {
		j.Notices.Inform(fmt.Sprintf("%s has no metadata, so its samples are named by their sids. "+
			"Store it with store_dataset to keep their names, or give an array of their metadata with --meta.", sources[0]))
	}
	return known, j.Notices.Err()
}

// isWholeDataset reports whether the query is all the regions of the dataset that names the samples.
func (j *job) isWholeDataset() bool {
	// The server has accepted the query, so four tokens that start with scan are scan ( NAME ).
	tokens, _ := lex.Scan(j.query)
	if len(tokens) != 4 || !tokens[0].Is("scan") {
		return false
	}
	dataset, isRegions := strings.CutSuffix(tokens[2].Text, region.RegionsOf(""))
	return isRegions && (j.Metadata == "" || j.Metadata == region.MetadataOf(dataset))
}

// axis returns what is known of the samples that a column numbers. The query says which samples there
// are, even if --meta names them.
func (j *job) axis(ctx context.Context, column string) (axis matrixfile.Axis, err error) {
	if axis.Samples, err = j.samplesOf(ctx, column); err != nil {
		return axis, err
	}
	axis.Expected = matrixfile.Sids{}
	for sid := range axis.Samples {
		number, err := strconv.ParseInt(sid, 10, 64)
		if err != nil {
			return axis, err
		}
		axis.Expected[sid] = array.Value{Type: array.Int64, Int: number}
	}
	if j.Metadata != "" {
		axis.Samples, err = samples.In(ctx, j.conn, j.Metadata)
	}
	return axis, err
}
