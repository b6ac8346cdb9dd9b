package console

import (
	"bytes"

	"arrayd/cmd/arrayd/internal/plot"
)

func init() { register("POST /api/chart", reading, drawChart) }

func drawChart(r *request) (any, error) {
	const least, most = 100, 4000
	body := struct {
		Query string `json:"query"`
		plot.Choice
		plot.Page
	}{Page: plot.Page{Width: 960, Height: 576}}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if min(body.Width, body.Height) < least || max(body.Width, body.Height) > most {
		return nil, badRequest("the chart is %d by %d pixels; expected %d to %d each way", body.Width, body.Height, least, most)
	}
	query, err := r.operand(body.Query)
	if err != nil {
		return nil, err
	}
	chart, err := plot.Chosen(r.Context(), r.conn, query, body.Choice)
	if err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	if err := plot.WriteSVG(&picture, chart, body.Page); err != nil {
		return nil, err
	}
	r.response.Header().Set("Content-Type", "image/svg+xml")
	r.response.Header().Set("Content-Disposition", "attachment")
	_, err = picture.WriteTo(r.response)
	return nil, err
}
