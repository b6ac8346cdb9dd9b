package transactions_test

import (
	"bytes"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

// load appends a sample of one region to a dataset, as arrayd load does.
func (c *client) load(dataset, sample, chromosome string) {
	c.t.Helper()
	regions := loadstream.Regions{Chromosome: chromosome}
	column := func(value int64) chunk.Vector { return chunk.Vector{Type: array.Int64, Ints: []int64{value}} }
	regions.SetBatch(&chunk.Batch{Len: 1, Cols: []chunk.Vector{column(10), column(20), column(0), column(5)}})
	described := loadstream.Sample{Source: sample, Metadata: []loadstream.Pair{{Name: loadstream.SampleKey, Value: sample}}}
	described.Features = []array.Attribute{{Name: "score", Type: array.Int64}}
	stream := regions.AppendFrame(described.AppendFrame(loadstream.AppendHeader(nil)))
	stream = (&loadstream.End{Samples: 1, Regions: 1}).AppendFrame(stream)
	_, err := c.CopyFrom(c.t.Context(), bytes.NewReader(stream), "COPY DATASET "+dataset+" FROM STDIN (FORMAT arrayd, MODE 'append')")
	testenv.Check(c.t, err)
}

func TestDatasets(t *testing.T) {
	address := serve(t, testdb.Config{})
	a, b := connect(t, address), connect(t, address)
	samples := func(regions string) string {
		return "with_meta(aggregate(" + regions + ", count(*), sid, chr), sample)"
	}

	a.must("BEGIN ISOLATION LEVEL SERIALIZABLE")
	a.load("DS", "undone", "chrX")
	a.want(samples("DS_RD"), "1|chrX|1|undone")
	b.want("scan(CHROMOSOMES)", "SELECT 0")
	a.must("ROLLBACK AND CHAIN")
	a.load("DS", "one", "chr1")
	a.load("DS", "two", "chr2")
	a.must("set_meta(DS, sample = 'one', sample, 'first'); remove_samples(DS, sample = 'two')")
	a.load("DS", "three", "chr1")
	b.want("scan(DS_RD)", "42P01")
	a.must("COMMIT")
	b.want(samples("DS_RD"), "1|chr1|1|first; 3|chr1|1|three")
	b.want(samples("DS_RD@2"), "1|chr1|1|one; 2|chr2|1|two")
	b.want("scan(CHROMOSOMES)", "1|chr1; 2|chr2")

	// Both would take the sid 4, for regions that lie apart.
	a.must("BEGIN ISOLATION LEVEL REPEATABLE READ")
	a.load("DS", "late", "chr1")
	b.load("DS", "four", "chr2")
	a.want("COMMIT", conflict)

	// Both would give their chromosome the number 3.
	a.must("BEGIN ISOLATION LEVEL REPEATABLE READ")
	a.load("X", "x", "chrX")
	b.load("Y", "y", "chrY")
	a.want("COMMIT", conflict)

	a.must("BEGIN ISOLATION LEVEL SERIALIZABLE")
	a.load("X", "x", "chr1")
	b.load("Y", "z", "chr2")
	a.want("COMMIT", "COMMIT")
}
