// Package buckettest has as much of an S3 server as package bucket uses, for tests that count
// its requests or make them fail.
package buckettest

import (
	"bytes"
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server is one bucket, in memory.
type Server struct {
	// URL opens the bucket, with the prefix db.
	URL string

	mu        sync.Mutex
	objects   map[string][]byte
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts a server until the test ends, and sets the environment so that clients ask no other.
func New(t *testing.T) *Server {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testtest", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	s := &Server{objects: map[string][]byte{}}
	listening := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(listening.Close)
	s.URL = "s3://arrays/db?region=us-east-1&use_path_style=true&endpoint=" + listening.URL
	return s
}

// Intercept shows each request to handle, which reports whether it has answered. Nil ends that.
func (s *Server) Intercept(handle func(http.ResponseWriter, *http.Request) (answered bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = handle
}

// Keys returns the keys of all objects, in order.
func (s *Server) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// Refuse answers with an error of S3's.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code></Error>")
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil || !intercept(w, r) {
		s.Answer(w, r)
	}
}

// Answer does what a request asks.
func (s *Server) Answer(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("list-type") {
		s.list(w, r.URL.Query().Get("prefix"))
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.TrimPrefix(r.URL.Path, "/arrays/")
	switch object, exists := s.objects[key]; {
	case r.Method == http.MethodPut:
		s.objects[key] = body
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
	case exists:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(object))
	default:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	}
}

func (s *Server) list(w io.Writer, prefix string) {
	type entry struct{ Key, LastModified, ETag, Size string }
	var listing struct {
		XMLName  xml.Name `xml:"ListBucketResult"`
		Contents []entry
	}
	for _, key := range s.Keys() {
		if strings.HasPrefix(key, prefix) {
			listing.Contents = append(listing.Contents, entry{Key: key, LastModified: "2000-01-01T00:00:00Z", Size: "0"})
		}
	}
	_ = xml.NewEncoder(w).Encode(listing) // the client will tell
}
