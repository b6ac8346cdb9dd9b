package tracks

import (
	"context"
	"strconv"

	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/description"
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
	query := plot.GeneQuery(t.regions, t.attributes.names(), r.Locus)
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
