package commitlog

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/bucket/buckettest"
)

// start has a lease so long that no request of a test times out.
var start = Position{Database: "D", Time: 1, Lease: time.Hour}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || sqlerr.Code(err) != code {
		t.Fatalf("got %v, want an error with code %s", err, code)
	}
}

func open(t *testing.T, url string) *bucket.Bucket {
	b, err := bucket.Open(t.Context(), url, bucket.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

func inBoth(t *testing.T, test func(*testing.T, *bucket.Bucket)) {
	t.Run("file", func(t *testing.T) { test(t, open(t, "file://"+t.TempDir())) })
	t.Run("s3", func(t *testing.T) { test(t, open(t, buckettest.New(t).URL)) })
}

func takeOver(t *testing.T, b *bucket.Bucket, last Position, commits ...string) *Writer {
	t.Helper()
	w, err := TakeOver(t.Context(), b, last)
	check(t, err)
	for _, commit := range commits {
		_, err := w.Append([]byte(commit), 0)
		check(t, err)
	}
	return w
}

func wantLog(t *testing.T, b *bucket.Bucket, after Position, want string) {
	t.Helper()
	objects, err := ReadAfter(t.Context(), b, after, 20)
	check(t, err)
	var got []string
	for _, o := range objects {
		got = append(got, string(o.Commits))
	}
	if strings.Join(got, ",") != want {
		t.Fatalf("the log has %q; want %q", got, want)
	}
}

// trimAll deletes all that a primary may.
func trimAll(t *testing.T, b *bucket.Bucket, w *Writer) {
	t.Helper()
	check(t, RaiseFloor(t.Context(), b, w.Position().Number))
	check(t, new(Trimmer).Trim(t.Context(), b, w.Position(), w.Position().Number))
}

func TestOneOfManyTakesOver(t *testing.T) {
	inBoth(t, func(t *testing.T, b *bucket.Bucket) {
		check(t, Prove(t.Context(), b))
		for last := start; last.Number < 20; {
			var winners []*Writer
			var mu sync.Mutex
			var race sync.WaitGroup
			for range 6 {
				race.Go(func() {
					w, err := TakeOver(t.Context(), b, last)
					mu.Lock()
					defer mu.Unlock()
					if err == nil {
						winners = append(winners, w)
					} else if !errors.Is(err, ErrTaken) {
						t.Error(err)
					}
				})
			}
			race.Wait()
			if len(winners) != 1 {
				t.Fatalf("%d servers took over", len(winners))
			}
			last = winners[0].Position()
		}
	})
}

func TestDeposedPrimaryIsStopped(t *testing.T) {
	inBoth(t, func(t *testing.T, b *bucket.Bucket) {
		old := takeOver(t, b, start, "a")
		mark := old.Mark()
		check(t, old.Confirm(t.Context(), mark))
		takeOver(t, b, old.Position(), "b")
		check(t, old.Confirm(t.Context(), mark)) // it was the primary after that mark
		_, err := old.Append([]byte("stale"), 0)
		wantCode(t, err, sqlerr.ReadOnly)
		wantCode(t, old.Confirm(t.Context(), old.Mark()), sqlerr.ReadOnly)
		wantLog(t, b, start, ",a,,b")
	})
}

func TestPrimariesThatSleptThroughTrimming(t *testing.T) {
	inBoth(t, func(t *testing.T, b *bucket.Bucket) {
		writer := takeOver(t, b, start, "a")
		reader := takeOver(t, b, writer.Position(), "b")
		latest := takeOver(t, b, reader.Position(), "c", "d")
		trimAll(t, b, latest)
		if left, err := b.ListNumbered(t.Context(), objectPrefix); err != nil || len(left) != 3 {
			t.Fatalf("the log has %v, %v; want just the three takeovers", left, err)
		}
		if _, err := writer.Append([]byte("stale"), 0); err == nil {
			t.Error("a deposed primary committed")
		}
		wantCode(t, reader.Confirm(t.Context(), reader.Mark()), sqlerr.ReadOnly)
		check(t, latest.Confirm(t.Context(), latest.Mark()))
	})
}

func TestTakeoverInADeletedPlaceIsVoid(t *testing.T) {
	inBoth(t, func(t *testing.T, b *bucket.Bucket) {
		w := takeOver(t, b, start, "a")
		asleep := w.Position()
		_, err := w.Append([]byte("b"), 0)
		check(t, err)
		trimAll(t, b, w)
		if _, err := TakeOver(t.Context(), b, asleep); !errors.Is(err, ErrTrimmed) {
			t.Fatalf("a standby that slept got %v", err)
		}
		if _, err := ReadAfter(t.Context(), b, asleep, 1); !errors.Is(err, ErrTrimmed) {
			t.Fatalf("a follower that read the void takeover got %v", err)
		}
		check(t, RaiseFloor(t.Context(), b, 1)) // as a deposed primary's late write would
		if floor, err := Floor(t.Context(), b); floor != w.Position().Number {
			t.Fatalf("the floor is %d, %v", floor, err)
		}
		trimAll(t, b, w)
		if void, err := Read(t.Context(), b, asleep.Number+1); void != nil || err != nil {
			t.Fatalf("the void takeover was not deleted: %v", err)
		}
	})
}

func TestLostReplies(t *testing.T) {
	for _, attempts := range []string{"1", "2"} { // with two, the SDK's own second try is refused
		server := buckettest.New(t)
		t.Setenv("AWS_MAX_ATTEMPTS", attempts)
		b := open(t, server.URL)
		w := takeOver(t, b, start)
		var puts atomic.Int64
		var isCut atomic.Bool
		server.Intercept(func(reply http.ResponseWriter, r *http.Request) bool {
			isLost := r.Method == http.MethodPut && puts.Add(1) == 1
			if isLost {
				server.Answer(httptest.NewRecorder(), r)
			} else if !isCut.Load() {
				return false
			}
			buckettest.Refuse(reply, http.StatusBadGateway, "BadGateway")
			return true
		})
		_, err := w.Append([]byte("a"), 0)
		check(t, err)

		puts.Store(0)
		isCut.Store(true)
		_, err = w.Append([]byte("b"), 0)
		wantCode(t, err, sqlerr.OutcomeUnknown)
		isCut.Store(false)
		_, err = w.Append([]byte("c"), 0)
		wantCode(t, err, sqlerr.ReadOnly)
		wantLog(t, b, start, ",a,b")
	}
}

func TestCommitsSpareTheQuestion(t *testing.T) {
	server := buckettest.New(t)
	w := takeOver(t, open(t, server.URL), start)
	mark := w.Mark()
	_, err := w.Append([]byte("a"), 0)
	check(t, err)
	server.Intercept(func(reply http.ResponseWriter, _ *http.Request) bool {
		buckettest.Refuse(reply, http.StatusForbidden, "AccessDenied")
		return true
	})
	check(t, w.Confirm(t.Context(), mark))
	wantCode(t, w.Confirm(t.Context(), w.Mark()), sqlerr.IO)
}

// TestQuestionsAmongPuts has a primary's questions meet its own objects.
func TestQuestionsAmongPuts(t *testing.T) {
	w := takeOver(t, open(t, buckettest.New(t).URL), start)
	var users sync.WaitGroup
	for user := range 6 {
		users.Go(func() {
			for range 40 {
				err := w.Confirm(t.Context(), w.Mark())
				if err == nil && user%2 == 0 {
					_, err = w.Append([]byte("a"), 0)
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	users.Wait()
}

func TestStoreThatIgnoresTheConditionIsRefused(t *testing.T) {
	server := buckettest.New(t)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("If-None-Match")
		return false
	})
	wantCode(t, Prove(t.Context(), open(t, server.URL)), sqlerr.Unsupported)
	if left := server.Keys(); len(left) > 0 {
		t.Errorf("the proof left %q", left)
	}
}

func TestDamagedObjects(t *testing.T) {
	b := open(t, "file://"+t.TempDir())
	first := takeOver(t, b, start, "a", "b").Position()
	sound, err := b.Get(t.Context(), Key(2))
	check(t, err)
	misplaced, err := b.Get(t.Context(), Key(3))
	check(t, err)
	first.Number, first.Database = 2, "another"
	variants := [][]byte{misplaced, Object{Position: first}.encode()}
	for i := range sound {
		flipped := append([]byte{}, sound...)
		flipped[i] ^= 1
		variants = append(variants, flipped, sound[:i])
	}
	for _, variant := range variants {
		check(t, b.Put(t.Context(), Key(2), variant))
		_, err := ReadAfter(t.Context(), b, start, 3)
		wantCode(t, err, sqlerr.Corrupt)
	}
}
