package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func TestLoadAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	db := newDatabase(t)
	var all [][]int64 // sid, chr, left, right, strand, score
	for sid, load := int64(1), 0; load < 4; load++ {
		db.allowance = []int{1, 4 << 10, 1 << 20}[load%3]
		s := new(stream)
		for range 10 + random.IntN(20) {
			s.sample(fmt.Sprint(sid), scoreOnly)
			span := []int64{1, 20, 1 << 40}[random.IntN(3)]
			for piece := range random.IntN(12) {
				for chr := int64(1); chr <= 3; chr++ {
					rows := make([][]int64, random.IntN(90))
					for i := range rows {
						left := random.Int64N(span)
						rows[i] = []int64{left, left + random.Int64N(2), random.Int64N(3), random.Int64N(100) - 10}
						all = append(all, append([]int64{sid, chr}, rows[i]...))
					}
					slices.SortStableFunc(rows, func(a, b []int64) int { return slices.Compare(a[:3], b[:3]) })
					for frame := range slices.Chunk(rows, 1+random.IntN(80)) {
						s.regions(piece, fmt.Sprint("chr", chr), frame...)
					}
				}
			}
			sid++
		}
		db.mustLoad("DS", Append, s)
	}
	slices.SortStableFunc(all, func(a, b []int64) int { return slices.Compare(a[:5], b[:5]) })
	var want []string
	counts := map[[5]int64]int{}
	for _, r := range all {
		score := fmt.Sprint(r[5])
		if r[5] < 0 {
			score = "null"
		}
		want = append(want, fmt.Sprintf("%d %d %d %d %d %d %s", r[0], r[1], r[2], r[3], r[4], counts[[5]int64(r)], score))
		counts[[5]int64(r)]++
	}
	checkLines(t, db.cells("DS_RD"), want...)
}

// TestScaffolds appends to an ordinary dataset samples that have a few regions on each of many scaffolds, in no order.
func TestScaffolds(t *testing.T) {
	const samples, scaffolds = 3, 25_000
	random := rand.New(rand.NewPCG(5, 6))
	db, s := newDatabase(t), new(stream)
	db.mustLoad("DS", Create, oneSample("first", "scaffold_1"))
	all := [][]int64{{1, 1, 1, 7}} // sid, chr, left, score
	for sid := int64(2); sid < 2+samples; sid++ {
		s.sample(fmt.Sprint(sid), scoreOnly)
		for _, i := range random.Perm(scaffolds) {
			pieces, inPiece := int64(1+random.IntN(2)), 1
			if i%1000 == 0 {
				inPiece = 100
			}
			for piece := range pieces {
				rows := make([][]int64, inPiece)
				for r := range rows {
					left := int64(2*r) + 1 - piece
					rows[r] = []int64{left, 1000, 0, random.Int64()}
					all = append(all, []int64{sid, int64(i + 1), left, rows[r][3]})
				}
				s.regions(int(piece), fmt.Sprint("scaffold_", i+1), rows...)
			}
		}
	}
	db.mustLoad("DS", Append, s)
	slices.SortFunc(all, slices.Compare)
	want := make([]string, len(all))
	for i, r := range all {
		want[i] = fmt.Sprint(r[0], r[1], r[2], r[3])
	}
	checkLines(t, db.cells("DS_RD", region.Sid, region.Chr, region.Left, region.Rank), want...)

	snapshot := db.Snapshot()
	defer snapshot.Release()
	table, _ := snapshot.Table("DS_RD")
	cells, _ := table.At(0)
	if chunks := cells.Summary(); len(chunks) != 1 || chunks[0].Blocks > 4 || !cells.CanOrder() {
		t.Errorf("%d regions are in %d chunks, the first of which has %d blocks", len(all), len(chunks), chunks[0].Blocks)
	}
}

func TestLoadLargerThanTheSpoolsMemory(t *testing.T) {
	const frames = 100
	random := rand.New(rand.NewPCG(3, 4))
	db, s := newDatabase(t), new(stream).sample("a", scoreOnly)
	var want []string
	for range frames {
		rows := make([][]int64, 2000)
		for i := range rows {
			rows[i] = []int64{int64(len(want)), 1 << 40, 0, random.Int64()}
			want = append(want, fmt.Sprint(rows[i][3]))
		}
		s.regions(0, "chr1", rows...)
	}
	db.mustLoad("DS", Create, s)
	checkLines(t, db.cells("DS_RD", region.Rank), want...)
}

func TestChromosomeNumbers(t *testing.T) {
	db := newDatabase(t)
	db.mustLoad("A", Create, oneSample("a", "chrX", "chr10", "chr2"))
	db.mustLoad("B", Create, oneSample("b", "chr10", "chr1"))
	checkLines(t, db.cells(array.Chromosomes), "1 'chr2'", "2 'chr10'", "3 'chrX'", "4 'chr1'")
	checkLines(t, db.cells("B_RD", region.Chr), "2", "4")
}

func TestChromosomeWarnings(t *testing.T) {
	db := newDatabase(t)
	for _, step := range []struct {
		dataset     string
		chromosomes []string
		notice      string
	}{
		{"A", []string{"chr1", "scaffold"}, ""},
		{"B", []string{"1"}, "has the chromosome 1, where earlier loads have chr1"},
		{"A", []string{"chr1"}, ""},
		{"B", []string{"chr1"}, "B_RD and the load name chromosomes in two ways"},
		{"G", []string{"chr2"}, ""},
		{"E", []string{"2", "3R"}, "where earlier loads have chr2"},
		{"E", []string{"2"}, ""},
		{"F", []string{"chr3R"}, ""},
		{"E", []string{"chr3R"}, "where earlier loads have 3R"},
		{"C", []string{"chr7", "X"}, "in two ways, chr7 in"},
		{"D", []string{"chrM", "chrMT"}, "in two ways, chrMT in"},
	} {
		notices := db.mustLoad(step.dataset, Append, oneSample(fmt.Sprint(rand.Int()), step.chromosomes...)).Notices
		if got := strings.Join(notices, "\n"); !strings.Contains(got, step.notice) || (got == "") != (step.notice == "") {
			t.Errorf("%v gave %q", step, got)
		}
	}
}

func TestSidsAreNotUsedAgain(t *testing.T) {
	db := newDatabase(t)
	both := []string{"DS_RD", "DS_MD", "NEW_RD", "NEW_MD"}
	db.mustLoad("DS", Create, oneSample("a", "chr1").sample("empty", scoreOnly))
	_, err := db.load("DS", Create, nil)
	checkError(t, err, sqlerr.ArrayExists, "dataset DS already exists")

	db.update(both, func(txn *store.Txn) error { // empties and renames the dataset
		_, errRegions := txn.Write("DS_RD", store.Replace)
		_, errMetadata := txn.Write("DS_MD", store.Replace)
		return cmp.Or(errRegions, errMetadata, txn.Rename("DS_RD", "NEW_RD"), txn.Rename("DS_MD", "NEW_MD"))
	})
	db.mustLoad("NEW", Append, oneSample("b", "chr1"))
	db.mustLoad("DS", Append, oneSample("c", "chr1"))
	checkLines(t, append(db.metadata("NEW"), db.metadata("DS")...), "3 'sample' 'b'", "1 'sample' 'c'")

	checkLines(t, db.mustLoad("NEW", Replace, oneSample("d", "chr1")).Written, "NEW_MD@4", "NEW_RD@4")
	db.mustLoad("NEW", Append, oneSample("e", "chr1"))
	checkLines(t, db.metadata("NEW"), "1 'sample' 'd'", "2 'sample' 'e'")

	db.update(both, func(txn *store.Txn) error { return cmp.Or(txn.Remove("NEW_RD"), txn.Remove("NEW_MD")) })
	db.mustLoad("NEW", Append, oneSample("f", "chr1"))
	checkLines(t, db.metadata("NEW"), "1 'sample' 'f'")
	snapshot := db.Snapshot()
	defer snapshot.Release()
	if records := snapshot.Records(sidRecordPrefix); len(records) != 2 {
		t.Errorf("two datasets have the records %v", records)
	}
}

func TestAppendToAnArrayThatStoreMade(t *testing.T) {
	db := newDatabase(t)
	schema := array.RegionSchema(scoreOnly)
	schema.Dims[region.Chr].Chunk = 100
	db.update([]string{"DS_RD", "ODD_RD"}, func(txn *store.Txn) error {
		err := cmp.Or(txn.Create("DS_RD", schema, false), txn.Create("ODD_RD", chromosomesSchema, false))
		writer, errWrite := txn.Write("DS_RD", store.Replace)
		cell := slices.Repeat([]chunk.Vector{zeros}, region.Rank+1)
		cell[region.Sid] = constant(array.Value{Type: array.Int64, Int: 40})
		return cmp.Or(err, errWrite, writer.NewAppender().Append(&chunk.Batch{Len: 1, Cols: cell}))
	})
	s := oneSample("a", "chr1", "chr2").sample("b", scoreOnly).regions(0, "chr1", []int64{1, 2, 0, 7})
	db.mustLoad("DS", Append, s)
	checkLines(t, db.cells("DS_RD", region.Sid, region.Chr), "40 0", "41 1", "41 2", "42 1")
	_, err := db.load("ODD", Append, s.end())
	checkError(t, err, sqlerr.WrongObjectKind, "ODD_RD does not hold a dataset's regions")
}

func TestSamplesOfDifferentWidths(t *testing.T) {
	db := newDatabase(t)
	wide := append(slices.Clone(scoreOnly), array.Attribute{Name: "peak", Type: array.Int64})
	other := []array.Attribute{{Name: "value", Type: array.Int64}}
	db.mustLoad("DS", Create, oneSample("narrow", "chr1").sample("wide", wide).regions(0, "chr1", []int64{1, 2, 0, 8, 9}).sample("empty", other))
	db.mustLoad("DS", Append, oneSample("later", "chr1"))
	checkLines(t, db.cells("DS_RD", region.Sid, region.Rank, region.Rank+1), "1 7 null", "2 8 9", "4 7 null")

	unlike := new(stream).sample("unlike", other).regions(0, "chrNew", []int64{1, 2, 0, 3})
	_, err := db.load("DS", Append, unlike.end())
	checkError(t, err, sqlerr.TypeMismatch, "unlike.bed has value, which DS_RD lacks")
	checkLines(t, db.cells(array.Chromosomes), "1 'chr1'")
	db.mustLoad("DS", Replace, unlike)
	checkLines(t, db.cells("DS_RD"), "1 2 1 2 0 0 3")
}

func TestMetadata(t *testing.T) {
	db := newDatabase(t)
	db.mustLoad("DS", Create, new(stream).sample("a", scoreOnly, pair("lab", "x"), pair("lab", "y"), pair("lab", "x")))
	checkLines(t, db.mustLoad("DS", Append, oneSample("b").sample("a", scoreOnly).sample("b", scoreOnly)).Notices,
		`a.bed is loaded as sid 3, but sid 1 already has the sample name "a"`, `b.bed is loaded as sid 4, but sid 2 already has the sample name "b"`)

	later := new(stream).annotate("s:2", pair("sample", "a"), pair("lab", "x"), pair("cell", "k")).annotate("s:3", pair("sample", "z"), pair("cell", "h"))
	outcome := db.mustLoad("DS", Append, later)
	checkLines(t, append(outcome.Notices, outcome.Written...),
		`s:3: sample "z" matches no sample`, `s:2: sample "a" matches 2 samples, and each gets the row`, "DS_MD@3")
	checkLines(t, db.metadata("DS"), "1 'cell' 'k'", "1 'lab' 'x'", "1 'lab' 'y'", "1 'sample' 'a'", "2 'sample' 'b'",
		"3 'cell' 'k'", "3 'lab' 'x'", "3 'sample' 'a'", "4 'sample' 'b'")
	_, err := db.load("NONE", Append, later.end())
	checkError(t, err, sqlerr.NoSuchArray, "NONE_MD")
}

func TestCollisionIsAnError(t *testing.T) {
	forged := cellOf(pair("cell", "k"))
	forged.Value = "another"
	_, err := distinct([]metadataCell{forged, cellOf(pair("cell", "k"))})
	checkError(t, err, sqlerr.Collision, "the same hashes")

	db := newDatabase(t)
	db.mustLoad("DS", Create, oneSample("a"))
	db.update([]string{"DS_MD"}, func(txn *store.Txn) error {
		var cell []chunk.Vector
		for _, coordinate := range append([]int64{1}, forged.hashes[:]...) {
			cell = append(cell, constant(array.Value{Type: array.Int64, Int: coordinate}))
		}
		cell = append(cell, constant(array.Value{Type: array.String, Text: forged.Name}), constant(array.Value{Type: array.String, Text: forged.Value}))
		writer, err := txn.Write("DS_MD", store.Overwrite)
		return cmp.Or(err, writer.NewAppender().Append(&chunk.Batch{Len: 1, Cols: cell}))
	})
	_, err = db.load("DS", Append, new(stream).annotate("s:2", pair("sample", "a"), pair("cell", "k")).end())
	checkError(t, err, sqlerr.Collision, `"cell" = "another"`)
}

func TestConcurrentAppends(t *testing.T) {
	const clients = 8
	db := newDatabase(t)
	var group sync.WaitGroup
	for i := range clients {
		group.Go(func() {
			if _, err := db.load(fmt.Sprint("DS", i%2), Append, oneSample(fmt.Sprint(i), "shared", fmt.Sprint("own", i)).end()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for _, name := range []string{"DS0_RD", "DS1_RD"} {
		checkLines(t, db.cells(name, region.Sid), "1", "1", "2", "2", "3", "3", "4", "4")
	}
	used := slices.Sorted(slices.Values(append(db.cells("DS0_RD", region.Chr), db.cells("DS1_RD", region.Chr)...)))
	if names := db.cells(array.Chromosomes); len(names) != 1+clients || len(slices.Compact(used)) != 1+clients {
		t.Errorf("the chromosomes are %v, and %v are used", names, used)
	}
}

func TestSlowClientHoldsUpNobody(t *testing.T) {
	db := newDatabase(t)
	reader, writer := io.Pipe()
	done := make(chan error)
	go func() {
		run := exec.NewRun(context.Background(), exec.Resources{Threads: 1, Memory: budget.New(1 << 20), TempDir: db.TempDir()})
		defer run.Close()
		_, err := Load(run, db.DB, "DS", Append, reader, nil)
		done <- err
	}()
	_, err := writer.Write(oneSample("slow", "chr1").end())
	db.mustLoad("DS", Append, oneSample("quick", "chr1"))
	if err := cmp.Or(err, writer.Close(), <-done); err != nil {
		t.Fatal(err)
	}
	checkLines(t, db.metadata("DS"), "1 'sample' 'quick'", "2 'sample' 'slow'")
}

func TestBadStreamStoresNothing(t *testing.T) {
	db := newDatabase(t)
	whole := oneSample("a", "chr1").end()
	withRows := func(rows ...[]int64) []byte { return oneSample("a").regions(0, "chr1", rows...).end() }
	withText := func(features []array.Attribute, text string) []byte {
		columns := []chunk.Vector{zeros, zeros, zeros, constant(array.Value{Type: array.String, Text: text})}
		return new(stream).sample("a", features).batch(0, "chr1", &chunk.Batch{Len: 1, Cols: columns}).end()
	}
	miscounted, orphan := oneSample("a", "chr1"), &stream{totals: loadstream.End{Samples: 1}}
	miscounted.totals.Regions++
	orphan.regions(0, "chr1", []int64{1, 2, 0, 0}).totals.Samples = 0
	for text, bad := range map[string][]byte{
		"no region from 5 to 4":   withRows([]int64{5, 4, 0, 0}),
		"no region from -1 to 4":  withRows([]int64{-1, 4, 0, 0}),
		"no region from 0 to 461": withRows([]int64{0, array.MaxCoordinate + 1, 0, 0}),
		"no strand 3":             withRows([]int64{1, 2, 3, 0}),
		"1 to 2 is out of order":  withRows([]int64{1, 3, 0, 0}, []int64{1, 2, 0, 0}),
		"0 to 9 is out of order":  oneSample("a", "chr1").regions(0, "chr1", []int64{0, 9, 0, 0}).end(),
		"5 columns, not 1 and 4":  withRows([]int64{1, 2, 0, 0, 0}),
		"as string, not int64":    withText(scoreOnly, "x"),
		"name \"\\xff\" is not":   withText([]array.Attribute{{Name: "name", Type: array.String}}, "\xff"),
		"\"\\xfe\" is not UTF-8":  oneSample("a", "\xfe").end(),
		"ends with the totals":    miscounted.end(),
		"which is missing":        orphan.end(),
		"data after its end":      append(slices.Clone(whole), 0),
		"does not start with":     []byte("chr1\t100\t200\n"),
	} {
		_, err := db.load("DS", Create, bad)
		checkError(t, err, sqlerr.BadCopyData, text)
	}
	for size := range whole {
		_, err := db.load("DS", Create, whole[:size])
		checkError(t, err, sqlerr.BadCopyData, "cut short")
	}
	snapshot := db.Snapshot()
	defer snapshot.Release()
	if tables := snapshot.Tables(); len(tables) > 0 {
		t.Errorf("%s was stored", tables[0].Name)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(oneSample("a", "chr1", "2").regions(1, "chr1", []int64{0, 5, 1, -1}, []int64{1, 2, 0, 3}).end())
	f.Add(new(stream).annotate("s:2", pair("sample", "a"), pair("cell", "k")).end())
	db := newDatabase(f)
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, mode := range []Mode{Replace, Append} {
			if _, err := db.load("DS", mode, stream); err != nil && sqlerr.Code(err) == sqlerr.Internal {
				t.Fatal(err)
			}
		}
	})
}
