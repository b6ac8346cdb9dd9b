package afl_test

import (
	"slices"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

const doubtedArrays = `
	store(build(<v:int64>[x=0:1; y=0:1], 10*x + y), XY);
	store(build(<w:int64>[y=0:1; x=0:1], 10*x + y), YX);
	store(apply(build(<a:int64>[i=0:1], i), b, -a), AB);
	store(build(<k:int64>[i=0:5], iif(i = 4, null, i % 2)), KEYS);
	store(build(<name:string>[n=0:2], '[("-2.5"),("1"),("10")]', true), LATITUDES);
	store(build(<v:int64>[lat=0:2 labels LATITUDES], lat), GRID);
	store(build(<name:string>[n=0:2], '[("1"),("10"),("20")]', true), NORTHERN);
	store(build(<v:int64>[lat=0:2 labels NORTHERN], lat), NORTH)`

const otherLabels = "which is labelled by NORTHERN"

// Each statement is valid and keeps its result, but draws a notice, which strict mode makes an error.
// What the notice advises must then pass in strict mode.
var doubts = []struct{ afl, notice, advised string }{
	{"join(XY, YX)", "pairs x with y and y with x", "join(XY, transpose(YX))"},
	{"join(XY, YX)", "with cast", "join(XY, cast(YX, <w:int64>[x=0:1; y=0:1]))"},
	{"merge(XY, YX)", "pairs x with y", "merge(XY, transpose(YX))"},
	{"merge(AB, project(AB, b, a))", "pairs a with b and b with a", "merge(AB, AB)"},
	{"insert(project(AB, b, a), AB)", "insert(redimension(..., AB), AB)", "insert(redimension(project(AB, b, a), AB), AB)"},
	{"store(transpose(XY), XY)", "pairs y with x", "store(redimension(transpose(XY), XY), XY)"},
	{"repart(XY, YX)", "pairs x with y", "redimension(XY, <v:int64>[y=0:1; x=0:1])"},
	{"join(GRID, NORTH)", otherLabels, "join(GRID, cast(NORTH, GRID))"},
	{"cross_join(GRID as a, NORTH as b, a.lat, b.lat)", otherLabels, "cross_join(GRID, NORTH)"},
	{"broadcast(GRID, NORTH)", otherLabels, "broadcast(GRID, build(<w:int64>[lat=0:2], 0))"},
	{"merge(unpack(GRID, n), unpack(NORTH, n))", otherLabels, "union_all(GRID, NORTH)"},
	{"equi_join(GRID, NORTH, left_names:lat, right_names:lat)", otherLabels, "equi_join(apply(GRID, k, string(lat)), apply(NORTH, k, string(lat)), left_names:k, right_names:k)"},
	{"index_lookup(unpack(GRID, n), project(unpack(NORTH, n), lat), lat)", otherLabels, "index_lookup(unpack(GRID, n), project(unpack(GRID, n), lat), lat)"},
	{"join_on(GRID as a, NORTH as b, a.lat = b.lat)", otherLabels, "join_on(GRID as a, NORTH as b, string(a.lat) = string(b.lat) or int64(a.lat) = b.lat)"},
	{"filter(cross_join(GRID as a, NORTH as b), a.lat < b.lat)", otherLabels, "sql('SELECT * FROM GRID a JOIN NORTH b ON a.lat = b.lat')"},
	{"insert(NORTH, GRID)", otherLabels, "insert(cast(NORTH, GRID), GRID)"},
	{"redimension(NORTH, GRID)", otherLabels, "redimension(NORTH, <v:int64>[lat=0:9])"},
	{"region_union(cast(example(peaks), <peak:int64 labels LATITUDES>[z]), cast(example(peaks), <peak:int64 labels NORTHERN>[z]))", otherLabels, "region_union(example(peaks), example(peaks))"},
	{"grouped_aggregate(KEYS, count(*), k)", "whose k is null", "grouped_aggregate(filter(KEYS, k is not null), count(*), k)"},
	{"store(grouped_aggregate(KEYS, count(*), k), COUNTS)", "whose k is null", "grouped_aggregate(apply(KEYS, known, iif(k is null, -1, k)), count(*), known)"},
	{"redimension(KEYS, <i:int64>[k=0:1; n=0:*])", "whose k is null", "redimension(filter(KEYS, k is not null), <i:int64>[k=0:1; n=0:*])"},
	{"filter(GRID, lat < 2)", "compared with its coordinates", "filter(GRID, double(string(lat)) < 2)"},
	{"filter(GRID, 0.5 <= lat)", "int64(lat)", "filter(GRID, 0.5 <= int64(lat))"},
	{"filter(GRID, lat between 0 and 1)", "compared with its coordinates", "filter(GRID, lat between '-2.5' and '1')"},
	{"filter(GRID, lat = 10)", "not the label '10'", "filter(GRID, lat = '10' or lat = 1)"},
	{"filter(GRID, lat < '5')", "'5' is not a label of lat", "filter(GRID, string(lat) < '5')"},
	{"delete(GRID, lat <> 'north')", "scan(LATITUDES) lists", "delete(GRID, lat = '1')"},
	{"filter(build(<v:int64>[strand=0:2 labels STRANDS], 0), strand = 'plus')", "the strand 'plus' is unknown", "scan(STRANDS)"},
}

func TestDoubtsAreNoticesOrErrors(t *testing.T) {
	const catalogue = "project(list('arrays', true), name)"
	for _, config := range []testdb.Config{{Threads: 2}, {Threads: 2, BlockCells: 2, TaskCells: 1}} {
		for _, d := range doubts {
			db := testdb.Open(t, config)
			db.Must(doubtedArrays)
			before := db.Must(catalogue)

			db.Client.Strict = true
			if _, err := db.Try(d.afl); sqlerr.Code(err) != sqlerr.Doubtful || !strings.Contains(err.Error(), d.notice) {
				t.Errorf("%s in strict mode: got %v, want an error with %q", d.afl, err, d.notice)
			}
			if diff := testdb.Diff(db.Must(catalogue).Rows, before.Rows); diff != "" {
				t.Errorf("%s failed, yet stored something: %s", d.afl, diff)
			}
			db.Must(d.advised)

			db.Client.Strict = false
			notices := db.Must(d.afl).Notices
			if !slices.ContainsFunc(notices, func(text string) bool { return strings.Contains(text, d.notice) }) {
				t.Errorf("%s drew %q, want a notice with %q", d.afl, notices, d.notice)
			}
		}
	}
}
