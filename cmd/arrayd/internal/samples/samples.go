// Package samples asks the server which samples a result stands for, and what they are called.
package samples

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/lex"
)

// The columns that number a result's own samples, and those that they are paired with.
const (
	Own      = "sid"
	Partners = "b_sid"
)

// Of returns the samples that a column of a query's result numbers, even those that have no cell in it.
// It returns none if the column numbers no samples that the server knows of.
func Of(ctx context.Context, conn *connect.Conn, query, column string) (formats.Samples, error) {
	defer conn.Mute()() // the query gives its notices when it runs
	listing := "metadata(" + query + "\n, on:" + lex.QuoteName(column) + ")"
	// The caller has described the query, so only the column can be at fault. A lost connection is met again.
	if _, err := conn.Columns(ctx, listing); err != nil {
		return nil, ctx.Err()
	}
	return read(ctx, conn, listing)
}

// In returns the samples that an array of metadata describes.
func In(ctx context.Context, conn *connect.Conn, metadata string) (formats.Samples, error) {
	query := "project(" + lex.QuoteName(metadata) + ", name, value)"
	columns, err := conn.Columns(ctx, query)
	if err != nil {
		return nil, err
	}
	if connect.Find(columns, Own) < 0 {
		return nil, fmt.Errorf("%s is not a dataset's metadata: it has no sid", metadata)
	}
	return read(ctx, conn, query)
}

// read runs a query that has a column sid, and ends in a name and a value.
func read(ctx context.Context, conn *connect.Conn, query string) (formats.Samples, error) {
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	sidColumn, pairs := connect.Find(rows.Columns, Own), map[string][]formats.Pair{}
	err = rows.Each(func(row connect.Row) error {
		sid := string(row[sidColumn])
		pairs[sid] = append(pairs[sid], formats.Pair{Name: string(row[len(row)-2]), Value: string(row[len(row)-1])})
		return nil
	})
	samples := formats.Samples{}
	for sid, metadata := range pairs {
		slices.SortFunc(metadata, func(a, b formats.Pair) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value)) })
		// The server lists a sample of which nothing is known by making up this name for it.
		if slices.Equal(metadata, []formats.Pair{{Name: loadstream.SampleKey, Value: samples.Name(sid)}}) {
			metadata = nil
		}
		samples[sid] = formats.Sample{Name: nameIn(metadata), Metadata: metadata}
	}
	return samples, err
}

// nameIn returns what a sample is called, or "". A name that the user gave it comes before its file's.
func nameIn(metadata []formats.Pair) string {
	var ofFile string
	for _, p := range metadata {
		if p.Name != loadstream.SampleKey || p.Value == "" {
			continue
		}
		isItsFile := func(file formats.Pair) bool {
			stem, _ := regionfile.SplitName(file.Value)
			return file.Name == loadstream.FileKey && stem == p.Value
		}
		if !slices.ContainsFunc(metadata, isItsFile) {
			return p.Value
		}
		ofFile = cmp.Or(ofFile, p.Value)
	}
	return ofFile
}
