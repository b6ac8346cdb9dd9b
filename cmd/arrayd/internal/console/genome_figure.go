package console

import (
	"bytes"
	"cmp"
	"fmt"

	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/cmd/arrayd/internal/tracks"
	"arrayd/internal/description"
)

func init() { register("POST /api/genome/figure", reading, drawGenomeFigure) }

// figureRequest is what the browser shows. Each track has a locus of its own, which is a whole
// number of pixels and may spell the chromosome differently.
type figureRequest struct {
	description.Locus
	Tracks []figureTrack `json:"tracks"`
}

type figureTrack struct {
	pixelsRequest
	Title     string          `json:"title"`
	Labels    []plot.PanelRow `json:"labels"`
	OwnScales bool            `json:"own_scales"`
}

func drawGenomeFigure(r *request) (any, error) {
	const mostTracks = 64
	var body figureRequest
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if len(body.Tracks) == 0 || len(body.Tracks) > mostTracks {
		return nil, badRequest("the figure has %d tracks; expected 1 to %d", len(body.Tracks), mostTracks)
	}
	if err := tracks.CheckLocus(body.Locus); err != nil {
		return nil, err
	}
	panels := make([]plot.Panel, len(body.Tracks))
	for i, t := range body.Tracks {
		var err error
		if panels[i], err = t.panel(r); err != nil {
			return nil, err
		}
	}
	var figure bytes.Buffer
	if err := plot.WritePanels(&figure, body.Locus, panels); err != nil {
		return nil, err
	}
	r.beginDownload("tracks.svg")
	_, err := figure.WriteTo(r.response)
	return nil, err
}

func (t figureTrack) panel(r *request) (plot.Panel, error) {
	track, err := t.open(r)
	if err != nil {
		return plot.Panel{}, err
	}
	p, err := track.Draw(r.Context(), t.Request)
	if err != nil {
		return plot.Panel{}, err
	}
	p.Title = cmp.Or(t.Title, t.Query)
	p.HasOwnScales = t.OwnScales && p.Highs != nil
	switch {
	case p.HasOwnScales:
		p.Title += ": " + p.Measure
	case p.Genes == nil:
		p.Title += fmt.Sprintf(": %s, %.4g to %.4g", p.Measure, p.Low, p.High)
	}
	copy(p.Rows, t.Labels)
	return p.Panel, nil
}
