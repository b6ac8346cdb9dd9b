package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats"
	"arrayd/internal/formats/matrixfile"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/lex"
)

// findMetadata returns the array that describes the result's samples, or "" if there is none.
func (j *job) findMetadata(ctx context.Context) (string, error) {
	if j.Metadata != "" {
		return j.Metadata, nil
	}
	arrays, err := j.conn.Names(ctx, "arrays")
	if err != nil {
		return "", err
	}
	var found []string
	for _, operand := range j.description.SampleSources {
		dataset, isRegions := strings.CutSuffix(operand, "_RD")
		if name := dataset + "_MD"; isRegions && slices.Contains(arrays, name) {
			found = append(found, name)
		}
	}
	if len(found) > 1 {
		return "", fmt.Errorf("the samples could be those of %s: say which with --meta", strings.Join(found, " or "))
	}
	return cmp.Or(found...), nil
}

// readMetadata also reports whether the query is the whole of the dataset that the metadata is of.
func (j *job) readMetadata(ctx context.Context) (samples formats.Samples, isWhole bool, err error) {
	source, err := j.findMetadata(ctx)
	if err != nil || source == "" {
		return nil, false, err
	}
	rows, err := j.conn.Query(ctx, "project("+lex.QuoteName(source)+", name, value)")
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	sid := connect.Find(rows.Columns, "sid")
	if sid < 0 {
		return nil, false, fmt.Errorf("%s is not a dataset's metadata: it has no sid", source)
	}
	pairs := map[string][]formats.Pair{}
	err = rows.Each(func(row connect.Row) error {
		key := string(row[sid])
		pairs[key] = append(pairs[key], formats.Pair{Name: string(row[len(row)-2]), Value: string(row[len(row)-1])})
		return nil
	})
	samples = formats.Samples{}
	for key, metadata := range pairs {
		slices.SortFunc(metadata, func(a, b formats.Pair) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value)) })
		samples[key] = formats.Sample{Name: nameIn(metadata), Metadata: metadata}
	}
	return samples, j.query == "scan("+strings.TrimSuffix(source, "_MD")+"_RD)", err
}

// axis returns what is known of the samples that a column numbers.
func (j *job) axis(ctx context.Context, _ string) (matrixfile.Axis, error) {
	samples, _, err := j.readMetadata(ctx)
	return matrixfile.Axis{Samples: samples}, err
}

// nameIn returns what a sample is called, or "". A name that the user gave it comes before its file's.
func nameIn(metadata []formats.Pair) string {
	var ofFile string
	for _, p := range metadata {
		if p.Name != "sample" || p.Value == "" {
			continue
		}
		isItsFile := func(file formats.Pair) bool {
			stem, _ := regionfile.SplitName(file.Value)
			return file.Name == "file" && stem == p.Value
		}
		if !slices.ContainsFunc(metadata, isItsFile) {
			return p.Value
		}
		ofFile = cmp.Or(ofFile, p.Value)
	}
	return ofFile
}
