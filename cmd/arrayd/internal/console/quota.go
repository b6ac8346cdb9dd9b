package console

import (
	"io"
	"net/http"
	"sync"

	"github.com/dustin/go-humanize"
)

const (
	maxUploadsOfUser = 8
	maxUploadBytes   = 64 << 30
)

// uploadQuota bounds what each user's uploads hold of the temporary folder at one time.
type uploadQuota struct {
	maxUploads int
	maxBytes   int64

	mu     sync.Mutex
	byUser map[string]*uploadUsage
}

type uploadUsage struct {
	uploads int
	bytes   int64
}

func newUploadQuota(maxUploads int, maxBytes int64) *uploadQuota {
	return &uploadQuota{maxUploads: maxUploads, maxBytes: maxBytes, byUser: map[string]*uploadUsage{}}
}

// chargedBody is an upload's body, whose bytes count against its sender's quota from when they are read until release.
type chargedBody struct {
	io.ReadCloser
	quota   *uploadQuota
	user    string
	charged int64
}

// admit counts a new upload, unless its sender has too many.
func (q *uploadQuota) admit(user string, body io.ReadCloser) (*chargedBody, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	usage := q.byUser[user]
	if usage == nil {
		usage = new(uploadUsage)
		q.byUser[user] = usage
	}
	if usage.uploads == q.maxUploads {
		return nil, refusal(http.StatusTooManyRequests, "user %q has %d loads or searches under way, which is the limit", user, usage.uploads).
			withHint(waitForOthers)
	}
	usage.uploads++
	return &chargedBody{ReadCloser: body, quota: q, user: user}, nil
}

const waitForOthers = "Try again when one of them has ended."

func (b *chargedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.quota.mu.Lock()
	defer b.quota.mu.Unlock()
	usage := b.quota.byUser[b.user]
	if usage.bytes+int64(n) > b.quota.maxBytes {
		return 0, refusal(http.StatusTooManyRequests, "the loads and searches that user %q has under way have more than %s of files",
			b.user, humanize.IBytes(uint64(b.quota.maxBytes))).withHint(waitForOthers)
	}
	usage.bytes += int64(n)
	b.charged += int64(n)
	return n, err
}

// release gives back the upload's share, once its files have been removed.
func (b *chargedBody) release() {
	b.quota.mu.Lock()
	defer b.quota.mu.Unlock()
	usage := b.quota.byUser[b.user]
	usage.bytes -= b.charged
	usage.uploads--
	if usage.uploads == 0 {
		delete(b.quota.byUser, b.user)
	}
}
