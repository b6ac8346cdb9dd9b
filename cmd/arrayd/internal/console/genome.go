package console

import (
	"encoding/binary"
	"fmt"
	"math"

	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/cmd/arrayd/internal/tracks"
	"arrayd/internal/description"
)

func init() {
	register("GET /api/genome/annotations", reading, listAnnotations)
	register("POST /api/genome/track", reading, onTrack(describeTrack))
	register("POST /api/genome/chromosomes", reading, onTrack(listChromosomes))
	register("POST /api/genome/pixels", reading, onTrack(drawTrack))
	register("POST /api/genome/regions", reading, onTrack(listRegions))
	register("POST /api/genome/next", reading, onTrack(findNextRegion))
	register("POST /api/genome/names", reading, onTrack(findNames))
}

func listAnnotations(r *request) (any, error) {
	arrays, err := tracks.Annotations(r.Context(), r.conn)
	return map[string]any{"arrays": arrays}, err
}

// trackQuery is the part that all requests about a track have.
type trackQuery struct {
	Query string `json:"query"`
}

func (q trackQuery) open(r *request) (*tracks.Track, error) {
	query, err := r.operand(q.Query)
	if err != nil {
		return nil, err
	}
	return tracks.Open(r.Context(), r.conn, query)
}

// onTrack returns a handler that reads a body with a [trackQuery] in it, and opens that track.
func onTrack[Body interface {
	open(*request) (*tracks.Track, error)
}](handle func(*request, *tracks.Track, Body) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		var body Body
		if err := r.decode(&body); err != nil {
			return nil, err
		}
		track, err := body.open(r)
		if err != nil {
			return nil, err
		}
		return handle(r, track, body)
	}
}

func describeTrack(r *request, track *tracks.Track, _ trackQuery) (any, error) {
	names, samples, err := r.samplesOf(track.Regions())
	return map[string]any{"numbers": track.Numbers(), "signal": track.Signal(), "genes": track.HasGenes(), "names": names, "samples": samples}, err
}

func listChromosomes(r *request, track *tracks.Track, _ trackQuery) (any, error) {
	all, err := track.Chromosomes(r.Context())
	return map[string]any{"chromosomes": all, "more": len(all) == tracks.MaxChromosomes}, err
}

type pixelsRequest struct {
	trackQuery
	tracks.Request
}

// pixels is a [tracks.Picture] as it is sent. JSON has no NaN and is slow for so many numbers, so they go as bytes, in base64.
type pixels struct {
	Bins    int     `json:"bins"`
	Measure string  `json:"measure"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	// Lows and Highs are 32-bit floats, least significant byte first. Shades are signed bytes.
	Lows    []byte      `json:"lows,omitzero"`
	Highs   []byte      `json:"highs,omitzero"`
	Shades  []byte      `json:"shades,omitzero"`
	Genes   []plot.Gene `json:"genes,omitzero"`
	Strays  []int64     `json:"strays,omitempty"`
	AFL     string      `json:"afl"`
	Notices []string    `json:"notices"`
}

func drawTrack(r *request, track *tracks.Track, body pixelsRequest) (any, error) {
	p, err := track.Draw(r.Context(), body.Request)
	if err != nil {
		return nil, err
	}
	reply := pixels{
		Bins: p.Bins, Measure: p.Measure, Low: p.Low, High: p.High, Lows: floatBytes(p.Lows), Highs: floatBytes(p.Highs),
		Strays: p.Strays, AFL: p.Query, Notices: r.noticeTexts(),
	}
	if p.Genes != nil {
		reply.Genes = p.Genes.Outlines(body.Locus, body.Width)
	}
	if p.Shades != nil {
		reply.Shades = make([]byte, len(p.Shades))
		for i, shade := range p.Shades {
			reply.Shades[i] = byte(shade)
		}
	}
	return reply, nil
}

func floatBytes(values []float32) []byte {
	if values == nil {
		return nil
	}
	encoded := make([]byte, 0, 4*len(values))
	for _, v := range values {
		encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(v))
	}
	return encoded
}

type regionsRequest struct {
	trackQuery
	description.Locus
	Sids []int64 `json:"sids"`
}

func listRegions(r *request, track *tracks.Track, body regionsRequest) (any, error) {
	const most = 50
	if err := tracks.CheckLocus(body.Locus); err != nil {
		return nil, err
	}
	query := track.At(body.Locus, body.Sids)
	regions, err := r.fetch(fmt.Sprintf("limit(%s, %d)", query, most+1), most)
	return resultWithAFL{regions, query}, err
}

// resultWithAFL is the result of a query that the console has made up.
type resultWithAFL struct {
	*result
	AFL string `json:"afl"`
}

type nextRequest struct {
	trackQuery
	Chr      string `json:"chr"`
	Position int64  `json:"position"`
	Backward bool   `json:"backward"`
}

func findNextRegion(r *request, track *tracks.Track, body nextRequest) (any, error) {
	middle, err := track.Next(r.Context(), body.Chr, body.Position, body.Backward)
	return map[string]any{"middle": middle}, err
}

type namesRequest struct {
	trackQuery
	Prefix string `json:"prefix"`
}

func findNames(r *request, track *tracks.Track, body namesRequest) (any, error) {
	const most = 10
	places, err := track.Find(r.Context(), body.Prefix, most)
	return map[string]any{"places": places}, err
}
