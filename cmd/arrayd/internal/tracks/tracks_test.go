package tracks_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/cmd/arrayd/internal/tracks"
	"arrayd/internal/description"
)

type region struct {
	sid, left, right int64
	value            float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openDatabase(t *testing.T) *connect.Conn {
	conn := must((&connect.Options{Data: t.TempDir()}).Open(t.Context(), io.Discard))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// trackOf stores regions on chromosome 1.
func trackOf(t *testing.T, conn *connect.Conn, name string, regions []region) *tracks.Track {
	var rows []string
	for i, r := range regions {
		rows = append(rows, fmt.Sprintf("(%d,1,%d,%d,0,%d,%g)", r.sid, r.left, r.right, i, r.value))
	}
	const columns = "<sid:int64, chr:int64, left:int64, right:int64, strand:int64, x:int64, value:double>[i=0:*]"
	statement := fmt.Sprintf("store(redimension(build(%s, '[%s]', true), <value:double>[sid=0:*; chr=0:*; left=0:*; right=0:*; strand=0:2; x=0:*]), %s)",
		columns, strings.Join(rows, ","), name)
	if err := conn.Run(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
	return must(tracks.Open(t.Context(), conn, "scan("+name+")"))
}

// valuesAt returns the values of the regions that some samples have on one base.
func valuesAt(regions []region, sids []int64, base int64) (values []float64) {
	for _, r := range regions {
		if slices.Contains(sids, r.sid) && r.left <= base && base < r.right {
			values = append(values, r.value)
		}
	}
	return values
}

func TestPicturesAgainstNaive(t *testing.T) {
	conn, all := openDatabase(t), []int64{1, 2, 3, 4, 5}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 19))
		regions := make([]region, 1+random.IntN(80))
		for i := range regions {
			left := random.Int64N(300)
			regions[i] = region{all[random.IntN(len(all))], left, left + 1 + random.Int64N(40), float64(random.IntN(40) - 10*int(seed%2))}
		}
		track := trackOf(t, conn, fmt.Sprint("A", seed), regions)
		left, width, bins := random.Int64N(100), 1+random.Int64N(12), 1+random.IntN(40)
		request := tracks.Request{Locus: description.Locus{Chr: "1", Left: left, Right: left + width*int64(bins)}, Width: width, Attribute: "value", Rows: [][]int64{{4, 1}, {2}, {3, 5}}}
		draw := func(display string) *tracks.Picture {
			request.Display = display
			return must(track.Draw(t.Context(), request))
		}
		lanes, heat, depth := draw("lanes"), draw("heat"), draw("depth")
		for pixel := range len(request.Rows) * bins {
			sids, first := request.Rows[pixel/bins], left+int64(pixel%bins)*width
			var values []float64
			var sum, deepest float64
			for base := first; base < first+width; base++ {
				values, deepest = append(values, valuesAt(regions, sids, base)...), max(deepest, float64(len(valuesAt(regions, all, base))))
			}
			for _, v := range values {
				sum += v
			}
			high, shade := float64(lanes.Highs[pixel]), float64(heat.Shades[pixel])
			wantShade := plot.FullShade * max(min(sum/float64(width)/float64(len(sids))/heat.High, 1), -1)
			switch got := float64(depth.Highs[pixel%bins]); {
			case got != deepest && (deepest > 0 || !math.IsNaN(got)):
				t.Errorf("seed %d, pixel %d: the depth is %v; want %v", seed, pixel, got, deepest)
			case values == nil:
				if !math.IsNaN(high) || shade != 0 {
					t.Errorf("seed %d, pixel %d has no region, but the height %v and the shade %v", seed, pixel, high, shade)
				}
			case high != slices.Max(values) || high > lanes.High || slices.Min(values) < 0 && float64(lanes.Lows[pixel]) != slices.Min(values):
				t.Errorf("seed %d, pixel %d: the bar reaches %v; want the ends of %v", seed, pixel, high, values)
			case shade == 0 || math.Abs(shade-wantShade) > 1.001:
				t.Errorf("seed %d, pixel %d: the shade is %v; want about %v", seed, pixel, shade, wantShade)
			}
		}
	}
}

func TestTablesAreDrawnAsTheirRegions(t *testing.T) {
	conn := openDatabase(t)
	stored := trackOf(t, conn, "A", []region{{1, 0, 9, 1}, {1, 0, 9, 2}, {2, 5, 30, 3}, {2, 95, 200, 4}, {2, 100, 200, 5}})
	for query, display := range map[string]string{
		"sql('select * from A')": "lanes",
		`sql('select value, sid, chr, "left", "right", 0 as x from A order by value desc')`: "lanes",
		`sql('select chr, "left", "right" from A')`:                                         "depth",
		"unpack(A, i)": "lanes",
		"aggregate(A, max(value) as value, sid, chr, left, right)": "lanes",
	} {
		request := tracks.Request{Locus: description.Locus{Chr: "1", Left: 4, Right: 100}, Width: 4, Display: display, Attribute: "value", Rows: [][]int64{{1}, {2}}}
		got, want := must(must(tracks.Open(t.Context(), conn, query)).Draw(t.Context(), request)), must(stored.Draw(t.Context(), request))
		if fmt.Sprint(got.Highs) != fmt.Sprint(want.Highs) {
			t.Errorf("%s gives\n%v; want\n%v", query, got.Highs, want.Highs)
		}
	}
}

func TestATableWhoseOnlyAttributeIsNamedXIsDrawn(t *testing.T) {
	conn := openDatabase(t)
	trackOf(t, conn, "A", []region{{1, 0, 9, 1}, {2, 5, 19, 1}})
	track := must(tracks.Open(t.Context(), conn, "aggregate(A, count(*) as x, chr, left, right)"))
	p := must(track.Draw(t.Context(), tracks.Request{Locus: description.Locus{Chr: "1", Right: 20}, Width: 10, Display: "depth"}))
	if !slices.Equal(p.Highs, []float32{2, 1}) {
		t.Errorf("the depths are %v; want 2 and 1", p.Highs)
	}
}

func TestSamplesInNoRowAreReported(t *testing.T) {
	track := trackOf(t, openDatabase(t), "A", []region{{1, 0, 9, 1}, {7, 0, 9, 1}, {7, 20, 29, 1}, {8, 500, 509, 1}})
	p := must(track.Draw(t.Context(), tracks.Request{Locus: description.Locus{Chr: "1", Right: 100}, Width: 1, Display: "lanes", Rows: [][]int64{{1}}}))
	if !slices.Equal(p.Strays, []int64{7}) {
		t.Errorf("the strays are %v; want 7", p.Strays)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	conn := openDatabase(t)
	track := trackOf(t, conn, "A", []region{{1, 0, 9, 1}})
	for want, change := range map[string]func(*tracks.Request){
		"0 <= left < right":   func(r *tracks.Request) { r.Left = r.Right },
		"got \"1\", 0 and 92": func(r *tracks.Request) { r.Right = math.MaxInt64 },
		"width is 0":          func(r *tracks.Request) { r.Width = 0 },
		"the limit is 8192":   func(r *tracks.Request) { r.Right = 8193 },
		"the limit is 200":    func(r *tracks.Request) { r.Rows = make([][]int64, 201) },
		"the limit is 1000":   func(r *tracks.Request) { r.Display, r.Rows = "heat", make([][]int64, 1001) },
		"expected lanes":      func(r *tracks.Request) { r.Display = "pie" },
		"value), x":           func(r *tracks.Request) { r.Attribute = "value), x" },
	} {
		request := tracks.Request{Locus: description.Locus{Chr: "1", Right: 100}, Width: 1, Display: "lanes"}
		change(&request)
		if _, err := track.Draw(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
	if _, err := tracks.Open(t.Context(), conn, "aggregate(A, count(*), sid)"); err == nil || !strings.Contains(err.Error(), "this query has sid, count") {
		t.Errorf("a track of counts gave %v", err)
	}
}
