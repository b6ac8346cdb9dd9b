package console

import (
	"encoding/json"
	"net/http"
)

// sendEvent adds a line of JSON to a reply that is read as it comes.
func (r *request) sendEvent(event any) error {
	r.response.Header().Set("Content-Type", "application/x-ndjson")
	r.response.Header().Set("X-Accel-Buffering", "no") // or else nginx, as a proxy, would hold the lines back
	if err := json.NewEncoder(r.response).Encode(event); err != nil {
		return err
	}
	return http.NewResponseController(r.response).Flush()
}
