package console

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// decodeJSON reads a body that is one value, of at most limit bytes.
func decodeJSON(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		// Only once the body has been read to its end does the HTTP server notice a client that leaves.
		if _, next := decoder.Token(); !errors.Is(next, io.EOF) {
			err = errors.New("more follows the first value")
		}
	}
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return refusal(http.StatusRequestEntityTooLarge, "the request has more than %d bytes", limit)
	} else if err != nil {
		return badRequest("the request is not the JSON that was expected: %v", err)
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		writeError(w, refusal(http.StatusInternalServerError, "cannot write the reply: %v", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // it fails only if the client has gone
}

// sendEvent adds a line of JSON to a reply that is read as it comes.
func (r *request) sendEvent(event any) error {
	r.response.Header().Set("Content-Type", "application/x-ndjson")
	r.response.Header().Set("X-Accel-Buffering", "no") // or else nginx, as a proxy, would hold the lines back
	if err := json.NewEncoder(r.response).Encode(event); err != nil {
		return err
	}
	return http.NewResponseController(r.response).Flush()
}
