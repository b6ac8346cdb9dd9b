package console

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// response is a reply that is given up if its reader stalls.
type response struct {
	http.ResponseWriter
	patience time.Duration
	hasBegun bool
}

func (w *response) Write(p []byte) (int, error) {
	w.hasBegun = true
	control := http.NewResponseController(w.ResponseWriter)
	if err := control.SetWriteDeadline(time.Now().Add(w.patience)); err != nil {
		return 0, err
	}
	n, err := w.ResponseWriter.Write(p)
	return n, errors.Join(err, control.SetWriteDeadline(time.Time{}))
}

// Unwrap serves [http.ResponseController].
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// patientBody is a request's body that is given up if its sender stalls.
type patientBody struct {
	io.ReadCloser
	response *response
}

func (b *patientBody) Read(p []byte) (int, error) {
	control := http.NewResponseController(b.response)
	if err := control.SetReadDeadline(time.Now().Add(b.response.patience)); err != nil {
		return 0, err
	}
	defer control.SetReadDeadline(time.Time{}) //nolint:errcheck // it has just worked
	return b.ReadCloser.Read(p)
}
