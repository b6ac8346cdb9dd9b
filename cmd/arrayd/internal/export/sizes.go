package export

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats/bbi"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/formats/textfile"
	"arrayd/internal/lex"
)

// readSizes returns the chromosomes of --sizes, which is a file if there is one of that name, and otherwise an array of regions.
func (j *job) readSizes(ctx context.Context) (sizes []bbi.Chromosome, err error) {
	if j.Sizes == "" {
		return nil, nil
	}
	add := func(name string, left, right int64) error {
		if left != 0 || right > math.MaxUint32 {
			return fmt.Errorf("%s reaches from %d to %d, and a size is from 0 to at most %d", name, left, right, uint32(math.MaxUint32))
		}
		sizes = append(sizes, bbi.Chromosome{Name: name, Length: uint32(right)})
		return nil
	}
	if _, statErr := os.Stat(j.Sizes); statErr != nil && (lex.IsName(j.Sizes) || strings.Contains(j.Sizes, "(")) {
		err = j.querySizes(ctx, add)
	} else {
		err = readSizesFile(j.Sizes, add)
	}
	if err != nil {
		return nil, fmt.Errorf("--sizes: %s", connect.Describe(err)) // its position is not in the exported query
	}
	return sizes, nil
}

func (j *job) querySizes(ctx context.Context, add func(name string, left, right int64) error) error {
	query, err := connect.AsQuery(j.Sizes)
	if err != nil {
		return err
	}
	records, err := j.conn.Records(ctx, "aggregate(apply("+query+", export_left, left, export_right, right), max(export_left) as first, max(export_right) as last, chr)")
	for i := 0; i < len(records) && err == nil; i++ {
		left, leftErr := strconv.ParseInt(records[i]["first"], 10, 64)
		right, rightErr := strconv.ParseInt(records[i]["last"], 10, 64)
		err = cmp.Or(leftErr, rightErr, add(records[i]["chr"], left, right))
	}
	return err
}

func readSizesFile(path string, add func(name string, left, right int64) error) error {
	const mostBytes = 256 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := textfile.Decode(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer text.Close()
	lines := textfile.NewLines(path, text)
	piece, _, err := lines.Next(nil, mostBytes)
	if err != nil {
		return err
	}
	if !lines.Ended() {
		return fmt.Errorf("%s is larger than the limit of %d MiB", path, mostBytes>>20)
	}
	rows, err := regionfile.ParseSizes(path, piece)
	if err != nil {
		return err
	}
	return rows.Sorted(new(chunk.Batch), func(name string, batch *chunk.Batch) error {
		if batch.Len > 1 {
			return fmt.Errorf("%s lists %s twice", path, name)
		}
		return add(name, 0, batch.Cols[loadstream.Right].Int(0))
	})
}
