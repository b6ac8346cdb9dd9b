// Package buckettest has as much of an S3 server as package bucket uses, for tests that count
// its requests or make them fail.
package buckettest

import (
	"bytes"
	"crypto/rand"
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// RoleKey is the access key of the credentials that the server gives for any role.
const RoleKey = "ROLEKEY"

// Server is one bucket, in memory. It is also the service that hands out the credentials of roles.
type Server struct {
	// URL opens the bucket, with the prefix db.
	URL string

	mu        sync.Mutex
	objects   map[string][]byte
	uploads   map[string]map[int][]byte // the parts of each unfinished multipart upload, by its id
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts a server until the test ends, and sets the environment so that clients ask no other.
func New(t *testing.T) *Server {
	s := &Server{objects: map[string][]byte{}, uploads: map[string]map[int][]byte{}}
	listening := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(listening.Close)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testtest", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_SESSION_TOKEN": "", "AWS_MAX_ATTEMPTS": "", "AWS_RETRY_MODE": "", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_ENDPOINT_URL_STS": listening.URL,
	} {
		t.Setenv(name, value)
	}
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

// Uploads returns how many multipart uploads have been neither completed nor aborted.
func (s *Server) Uploads() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.uploads)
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
		s.list(w, r.URL.Query())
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
	case r.URL.Path == "/":
		_, _ = io.WriteString(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>"+RoleKey+"</AccessKeyId>"+
			"<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken><Expiration>2200-01-01T00:00:00Z</Expiration>"+
			"</Credentials></AssumeRoleResult></AssumeRoleResponse>")
	case r.URL.Query().Has("uploads"):
		id := rand.Text()
		s.uploads[id] = map[int][]byte{}
		_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>"+id+"</UploadId></InitiateMultipartUploadResult>")
	case r.URL.Query().Has("uploadId"):
		s.continueUpload(w, r, key, body)
	case r.Method == http.MethodPut && exists && r.Header.Get("If-None-Match") == "*":
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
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

// continueUpload adds a part to a multipart upload, aborts it or completes it. It is called with mu held.
func (s *Server) continueUpload(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	switch parts := s.uploads[id]; {
	case parts == nil:
		Refuse(w, http.StatusNotFound, "NoSuchUpload")
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		parts[number] = body
	case r.Method == http.MethodDelete:
		delete(s.uploads, id)
	default:
		var object []byte
		for _, number := range slices.Sorted(maps.Keys(parts)) {
			object = append(object, parts[number]...)
		}
		s.objects[key] = object
		delete(s.uploads, id)
		_, _ = io.WriteString(w, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>")
	}
}

// list is as strict as S3's directory buckets, which take only a prefix that ends in a slash.
// Its pages are short, so that a few objects make several.
func (s *Server) list(w http.ResponseWriter, query url.Values) {
	const pageSize = 5
	prefix := query.Get("prefix")
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		Refuse(w, http.StatusBadRequest, "InvalidRequest")
		return
	}
	type object struct{ Key, LastModified string }
	type folder struct{ Prefix string }
	var listing struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []object
		CommonPrefixes        []folder
		NextContinuationToken string `xml:",omitempty"`
	}
	last := query.Get("continuation-token")
	for _, key := range s.Keys() {
		rest, matches := strings.CutPrefix(key, prefix)
		name, _, isFolder := strings.Cut(rest, "/")
		isFolder = isFolder && query.Has("delimiter")
		if isFolder {
			key = prefix + name + "/"
		}
		switch {
		case !matches || key <= last:
		case len(listing.Contents)+len(listing.CommonPrefixes) == pageSize:
			listing.NextContinuationToken = last
		case isFolder:
			listing.CommonPrefixes, last = append(listing.CommonPrefixes, folder{key}), key
		default:
			listing.Contents, last = append(listing.Contents, object{key, "2000-01-01T00:00:00Z"}), key
		}
	}
	_ = xml.NewEncoder(w).Encode(listing) // the client will tell
}
