// Package console serves the web console: its pages, and the HTTP API that they and curl use.
//
// The console is a client of the database like any other. Each request gets a connection of its own, as the
// user who sent it, so roles and limits are the server's to enforce, and no request leaves anything behind for
// the next. When the browser gives a request up, its statement is cancelled.
//
// A request passes three checks. guard.go looks at where it comes from, access.go at who sent it, and request.go
// makes its connection read-only unless its route is one that writes. Each route is registered by the file that
// implements it, and described in docs/http.md. The pages are the plain ES modules in the folder web.
package console

import (
	"context"
	"crypto/tls"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

//go:embed web
var embedded embed.FS

// Options configures a console.
type Options struct {
	Access *Access
	// TLS, if set, makes the console speak HTTPS only.
	TLS *tls.Config
	// Hosts are names by which browsers may know the console, beside localhost and those in its certificate.
	Hosts []string
	// HeaderTimeout drops a client that has not sent a request's headers within this time.
	HeaderTimeout time.Duration
	// StallTimeout drops a client that stops sending a request, or reading a reply, for this long.
	StallTimeout time.Duration
	Logger       *slog.Logger
	// Load does what arrayd load does.
	Load func(context.Context, LoadJob) (summary string, err error)
}

// console is what all requests share.
type console struct {
	Options
	quota *tempQuota
	// serving is held for reading by each request, so that taking it waits for them all. A WaitGroup would not do:
	// the HTTP server may start a last handler while it is being closed.
	serving sync.RWMutex
}

// Serve answers requests until ctx ends, and returns once they have closed their connections to the database.
func Serve(ctx context.Context, listener net.Listener, options Options) error {
	c := &console{Options: options, quota: newTempQuota(maxTransfersOfUser, maxTransferBytes)}
	handler, err := c.handler()
	if err != nil {
		return err
	}
	defer c.awaitRequests()
	server := &http.Server{
		Handler: handler, TLSConfig: options.TLS.Clone(),
		ReadHeaderTimeout: options.HeaderTimeout, IdleTimeout: options.HeaderTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx }, // so that its end cancels the running statements
		ErrorLog:    slog.NewLogLogger(options.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if options.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	// Browsers open connections in advance, and Shutdown would wait five seconds for each to send a request.
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}

// awaitRequests lets the requests that have been cut off close their connections to the database, and remove their temporary files.
func (c *console) awaitRequests() {
	c.serving.Lock()
	defer c.serving.Unlock()
}

func (c *console) handler() (http.Handler, error) {
	pages, err := fs.Sub(embedded, "web")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(pages))
	mux.HandleFunc("GET /api/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, refusal(http.StatusNotFound, "the API has no GET %s", r.URL.Path))
	})
	mux.HandleFunc("POST /api/session", c.signIn)
	mux.HandleFunc("DELETE /api/session", c.signOut)
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { c.serve(route, w, r) })
	}
	return c.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.serving.RLock()
		defer c.serving.RUnlock()
		mux.ServeHTTP(w, r)
		// The HTTP server now reads what is left of a short body, for which it would wait for ever.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(c.StallTimeout)) // it fails only if the client has gone
	})), nil
}
