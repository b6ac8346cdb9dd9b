package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket/buckettest"
)

// refuse has the server refuse so many requests, and returns the count of all that it gets.
func refuse(s *buckettest.Server, times int64, status int, code string) *atomic.Int64 {
	requests := new(atomic.Int64)
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		refused := requests.Add(1) <= times
		if refused {
			buckettest.Refuse(w, status, code)
		}
		return refused
	})
	return requests
}

func setAWSConfig(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("AWS_CONFIG_FILE", path)
}

// wantOutage checks that a call failed in a way that nobody takes for a missing or damaged object.
func wantOutage(t *testing.T, err error, want string) {
	t.Helper()
	if sqlerr.Code(err) != sqlerr.IO || errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a failure with %q that is not about the object", err, want)
	}
}

// readErrors returns the error of each way to read the object "pack".
func readErrors(ctx context.Context, b *Bucket) []error {
	_, get := b.Get(ctx, "pack")
	_, ranges := b.ReadRanges(ctx, "pack", Range{Length: 1})
	return []error{get, ranges, b.Read(ctx, "pack", func(r io.Reader) error {
		_, err := io.ReadAll(r)
		return err
	})}
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	server := buckettest.New(t)
	b := open(t, server.URL, Options{})
	refuse(server, 3, http.StatusServiceUnavailable, "SlowDown")
	pieces, ranges := putPieces(t, b, 1)
	refuse(server, 1, http.StatusTooManyRequests, "Busy")
	wantRanges(t, b, ranges, pieces)
}

func TestAttemptsAreTheUsers(t *testing.T) {
	for _, test := range []struct {
		variable, mode, options string
		want                    int64
	}{
		{variable: "2", want: 2},
		{variable: "2", mode: "adaptive", want: 2},
		{options: "&profile=lab", want: 1},
		{variable: "2", options: "&profile=lab", want: 2},
	} {
		server := buckettest.New(t)
		setAWSConfig(t, "[profile lab]\nmax_attempts = 1\naws_access_key_id = LABKEY\naws_secret_access_key = secret\n")
		t.Setenv("AWS_MAX_ATTEMPTS", test.variable)
		t.Setenv("AWS_RETRY_MODE", test.mode)
		requests := refuse(server, 3, http.StatusInternalServerError, "InternalError")
		wantOutage(t, open(t, server.URL+test.options, Options{}).Put(t.Context(), "pack", nil), "InternalError")
		if requests.Load() != test.want {
			t.Errorf("%+v took %d attempts", test, requests.Load())
		}
	}
}

func TestPausesEndWithinPatience(t *testing.T) {
	pauses := backoff{dialAttempts: defaultDialAttempts}
	var total time.Duration
	for attempt := 1; attempt < defaultAttempts; attempt++ {
		pause, err := pauses.BackoffDelay(attempt, errors.New("SlowDown"))
		check(t, err)
		total += pause
	}
	if total < 45*time.Second || total >= stallTimeout {
		t.Errorf("the pauses add up to %v", total)
	}
	unreachable := fmt.Errorf("sending: %w", &net.OpError{Op: "dial", Err: errors.New("connection refused")})
	if _, err := pauses.BackoffDelay(defaultDialAttempts, unreachable); !errors.Is(err, unreachable) {
		t.Errorf("an address that nobody answers is tried again: %v", err)
	}
}

func TestRoleKeepsTheOtherOptions(t *testing.T) {
	server := buckettest.New(t)
	setAWSConfig(t, "[profile lab]\nmax_attempts = 1\naws_access_key_id = LABKEY\naws_secret_access_key = secret\n")
	b := open(t, server.URL+"&role=arn:aws:iam::123456789012:role/arrays&profile=lab&ssetype=AWS:KMS&kmskeyid=k1"+
		"&request_checksum_calculation=when_required&response_checksum_validation=when_required", Options{})
	var assumed atomic.Int64
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		key := buckettest.RoleKey
		if r.URL.Path == "/" {
			key = "LABKEY"
			assumed.Add(1)
		}
		headers := strings.ToLower(fmt.Sprint(r.Header))
		if !strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/") || strings.Contains(headers, "x-amz-checksum") {
			t.Errorf("%s %s should be signed by %s, with no checksum: %s", r.Method, r.URL, key, headers)
		}
		encrypted := strings.Contains(headers, "encryption:[aws:kms]") && strings.Contains(headers, "key-id:[k1]")
		if r.Method == http.MethodPut && !encrypted {
			t.Errorf("the object is not to be encrypted: %s", headers)
		}
		return false
	})
	pieces, ranges := putPieces(t, b, 1)
	wantRanges(t, b, ranges, pieces)
	if assumed.Load() != 1 {
		t.Errorf("the role was assumed %d times", assumed.Load())
	}
	refuse(server, 1, http.StatusServiceUnavailable, "SlowDown")
	wantOutage(t, b.Put(t.Context(), "pack", nil), "SlowDown") // the profile allows one attempt
}

func TestBadOptionValues(t *testing.T) {
	server := buckettest.New(t)
	for _, name := range []string{"role", "accelerate", "ssetype", "fips"} {
		_, err := Open(t.Context(), server.URL+"&"+name+"=perhaps", Options{})
		wantOutage(t, err, name)
	}
}

func TestOnlyAMissingObjectIsMissing(t *testing.T) {
	server := buckettest.New(t)
	b := open(t, server.URL, Options{})
	refuse(server, 100, http.StatusNotFound, "NoSuchBucket")
	for _, err := range append(readErrors(t.Context(), b), b.Put(t.Context(), "pack", nil), b.List(t.Context(), "", nil)) {
		wantOutage(t, err, "the bucket does not exist")
	}
	refuse(server, 100, http.StatusForbidden, "ObjectNotInActiveTierError")
	for _, err := range readErrors(t.Context(), b) {
		wantOutage(t, err, "ObjectNotInActiveTierError")
	}

	server.Intercept(nil)
	setAWSConfig(t, "[profile pod]\nrole_arn = arn:aws:iam::123456789012:role/arrays\nweb_identity_token_file = "+filepath.Join(t.TempDir(), "lost-token")+"\n")
	for _, err := range readErrors(t.Context(), open(t, server.URL+"&profile=pod", Options{})) {
		wantOutage(t, err, "lost-token")
	}
}

// multipartBytes is enough for an upload to go in parts.
const multipartBytes = 17 << 20

func TestLargeObject(t *testing.T) {
	data := make([]byte, multipartBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	onEachKind(t, func(t *testing.T, b *Bucket) {
		check(t, b.Put(t.Context(), "pack", data))
		var got bytes.Buffer
		check(t, b.Read(t.Context(), "pack", func(r io.Reader) error {
			_, err := got.ReadFrom(r)
			return err
		}))
		if !bytes.Equal(got.Bytes(), data) {
			t.Error("the object has other bytes than were written")
		}
	})
}

func TestGivenUpUploadIsAborted(t *testing.T) {
	reason := errors.New("given up")
	for _, at := range []string{"uploads", "partNumber", "the writer's failure"} {
		t.Run(at, func(t *testing.T) {
			server := buckettest.New(t)
			b, err := Open(t.Context(), server.URL, Options{})
			check(t, err)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			var begun atomic.Bool
			server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				begun.Store(true)
				if r.URL.Query().Has(at) {
					cancel(reason)
				}
				return false
			})
			err = b.Write(ctx, "pack", func(w io.Writer) error {
				_, _ = w.Write(make([]byte, multipartBytes))
				if at == "partNumber" {
					<-ctx.Done()
				}
				return reason
			})
			check(t, b.Close())
			if !errors.Is(err, reason) || !begun.Load() || server.Uploads() > 0 || len(server.Keys()) > 0 {
				t.Errorf("got %v; begun is %t, and %d uploads and the objects %q are left", err, begun.Load(), server.Uploads(), server.Keys())
			}
		})
	}
}

// TestKeysAreThoseOfGocloud holds the keys to those of the first release, which gave gocloud the URL.
func TestKeysAreThoseOfGocloud(t *testing.T) {
	for path, prefix := range map[string]string{"": "", "/db": "&prefix=db/", "/a%20b/c../d/": "&prefix=a%20b/c../d/",
		"/a%09b/__0x2F__/__0x/": "&prefix=a%09b/__0x2F__/__0x/"} {
		_, options, _ := strings.Cut(buckettest.New(t).URL, "?")
		old, err := blob.OpenBucket(t.Context(), "s3://arrays?"+options+prefix)
		check(t, err)
		check(t, errors.Join(old.WriteAll(t.Context(), "packs/A", []byte("cells"), nil), old.Close()))
		b := open(t, "s3://arrays"+path+"?"+options, Options{})
		if got, err := b.Get(t.Context(), "packs/A"); err != nil || string(got) != "cells" {
			t.Errorf("under %q: got %q, %v", path, got, err)
		}
		wantKeys(t, b, "pa", "packs/A")
		if err := b.Create(t.Context(), "packs/A", nil); !errors.Is(err, fs.ErrExist) {
			t.Errorf("under %q: creating the object again gave %v", path, err)
		}
		check(t, b.Delete(t.Context(), "packs/A"))
		wantKeys(t, b, "")
	}
}
