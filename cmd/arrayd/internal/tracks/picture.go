package tracks

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/description"
	"arrayd/internal/formats"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Request says what to draw of a track.
type Request struct {
	description.Locus
	// Width is the bases in a pixel.
	Width int64 `json:"width"`
	// Display is lanes, heat, depth or genes.
	Display string `json:"display"`
	// Attribute gives regions their height or shade. Without one, they are counted.
	Attribute string `json:"attribute"`
	// Rows has the sids in each row of lanes or heat.
	Rows [][]int64 `json:"rows"`
}

// The limits of a request. A browser's numbers are exact up to maxPosition.
const (
	maxPosition = 1 << 52
	maxBins     = 8192
	maxLanes    = 200
	maxHeatRows = 1000
)

// Picture is a track in pixels.
type Picture struct {
	plot.Panel
	// Measure says what the scale counts.
	Measure string
	// Query is the AFL that the picture was made from.
	Query string
	// Strays has some of the samples that have regions here and were in no row.
	Strays []int64
}

// CheckLocus refuses a locus that has no bases, or that lies beyond any chromosome.
func CheckLocus(locus description.Locus) error {
	if locus.Chr == "" || locus.Left < 0 || locus.Right <= locus.Left || locus.Right > maxPosition {
		return sqlerr.New(sqlerr.BadArgument, "expected a chr, and 0 <= left < right <= %d; got %q, %d and %d", int64(maxPosition), locus.Chr, locus.Left, locus.Right)
	}
	return nil
}

func (r Request) bins() int { return int((r.Right-r.Left-1)/r.Width + 1) }

func (r Request) check() error {
	switch err := CheckLocus(r.Locus); {
	case err != nil:
		return err
	case r.Width < 1 || r.Width > maxPosition:
		return sqlerr.New(sqlerr.BadArgument, "width is %d; expected the number of bases in a pixel", r.Width)
	case r.bins() > maxBins:
		return sqlerr.New(sqlerr.OverLimit, "the picture would be %d pixels wide, and the limit is %d", r.bins(), maxBins)
	case r.Display == "lanes" && len(r.Rows) > maxLanes:
		return sqlerr.New(sqlerr.OverLimit, "the picture would have %d lanes, and the limit is %d", len(r.Rows), maxLanes)
	case len(r.Rows) > maxHeatRows:
		return sqlerr.New(sqlerr.OverLimit, "the picture would have %d rows, and the limit is %d", len(r.Rows), maxHeatRows)
	}
	return nil
}

// Draw sums the track into pixels.
func (t *Track) Draw(ctx context.Context, r Request) (*Picture, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	switch r.Display {
	case "lanes":
		return t.drawLanes(ctx, t.near(r.Locus), r)
	case "heat":
		return t.drawHeat(ctx, r)
	case "depth":
		r.Attribute = "accumulation"
		return t.drawPooled(ctx, "region_histogram", r, "depth")
	case "genes":
		return t.drawGenes(ctx, r)
	}
	return nil, sqlerr.New(sqlerr.BadArgument, "display is %q; expected lanes, heat, depth or genes", r.Display)
}

// drawPooled draws one lane, of an operator that makes sample 1 of all the regions in view.
func (t *Track) drawPooled(ctx context.Context, operator string, r Request, measure string) (*Picture, error) {
	r.Rows = [][]int64{{1}}
	p, err := t.drawLanes(ctx, operator+"("+t.At(r.Locus, nil)+")", r)
	if err == nil {
		p.Measure = measure
	}
	return p, err
}

// drawGenes draws the genes themselves if there is room to tell them apart, and else how many regions each pixel has.
func (t *Track) drawGenes(ctx context.Context, r Request) (*Picture, error) {
	const mostRegions, mostGenes = 50_000, 300
	query := plot.GeneQuery(t.regions, t.allNames(), r.Locus)
	counts, err := t.conn.Records(ctx, "op_count("+query+")")
	if err != nil {
		return nil, err
	}
	regions, err := strconv.Atoi(counts[0]["count"])
	if err != nil {
		return nil, err
	}
	if regions <= mostRegions {
		genes, err := plot.QueryGenes(ctx, t.conn, query, r.Locus)
		if err != nil || genes.Len() <= mostGenes {
			return &Picture{Panel: plot.Panel{Genes: &genes}, Query: query}, err
		}
	}
	r.Attribute = ""
	return t.drawPooled(ctx, "region_pool", r, "regions")
}

// The columns of a raster as [Track.raster] asks for it.
const (
	sidColumn = iota
	binColumn
	firstMeasure
)

// raster runs region_raster, and gives add the measures of each run of cells of one sample, with that sample's row.
func (t *Track) raster(ctx context.Context, regions string, r Request, measures string, add func(row int, bins []int64, measures []chunk.Vector)) (*Picture, error) {
	attribute := ""
	if r.Attribute != "" {
		attribute = ", " + lex.QuoteName(r.Attribute)
	}
	sink := &rowSink{rowOf: map[int64]int{}, add: add}
	for row, sids := range r.Rows {
		for _, sid := range sids {
			sink.rowOf[sid] = row
		}
	}
	query := fmt.Sprintf("project(region_raster(%s, %s, %d%s), %s)", regions, box(r.Locus), r.Width, attribute, measures)
	err := t.conn.Receive(ctx, query, func([]formats.Column) (formats.Sink, error) { return sink, nil })
	return &Picture{Panel: plot.Panel{Rows: make([]plot.PanelRow, len(r.Rows)), Bins: r.bins(), Left: r.Left, Width: r.Width}, Query: query, Strays: slices.Compact(sink.strays)}, err
}

// rowSink deals the cells of a raster to their rows.
type rowSink struct {
	rowOf  map[int64]int
	add    func(row int, bins []int64, measures []chunk.Vector)
	strays []int64

	// flat has the memory for constant columns that are written out.
	flat, run []chunk.Vector
	cells     chunk.Batch
}

func (s *rowSink) Write(cells *chunk.Batch) error {
	const mostStrays = 1000
	if s.flat == nil {
		s.flat, s.run, s.cells.Cols = make([]chunk.Vector, len(cells.Cols)), make([]chunk.Vector, len(cells.Cols)), make([]chunk.Vector, len(cells.Cols))
	}
	for c := range cells.Cols {
		s.cells.Cols[c] = *cells.Cols[c].Flat(cells.Len, &s.flat[c])
	}
	sids := s.cells.Cols[sidColumn].Ints[:cells.Len]
	for from, to := 0, 0; from < len(sids); from = to {
		for to < len(sids) && sids[to] == sids[from] {
			to++
		}
		row, isListed := s.rowOf[sids[from]]
		if !isListed {
			if len(s.strays) < mostStrays {
				s.strays = append(s.strays, sids[from])
			}
			continue
		}
		for c := range s.run {
			s.run[c] = s.cells.Cols[c].Slice(from, to)
		}
		s.add(row, s.run[binColumn].Ints, s.run[firstMeasure:])
	}
	return nil
}

func (*rowSink) Close() error { return nil }
