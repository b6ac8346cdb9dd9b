package console

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"arrayd/internal/wait"
)

const (
	maxTransfersOfUser = 8
	maxTransferBytes   = 64 << 30
)

// tempQuota bounds what each user's transfers, which are uploads and exports, hold of the temporary folder at one time.
type tempQuota struct {
	maxTransfers int
	maxBytes     int64

	mu     sync.Mutex
	byUser map[string]*tempUsage
}

type tempUsage struct {
	transfers int
	bytes     int64
}

func newTempQuota(maxTransfers int, maxBytes int64) *tempQuota {
	return &tempQuota{maxTransfers: maxTransfers, maxBytes: maxBytes, byUser: map[string]*tempUsage{}}
}

// tempShare is what one transfer holds of its user's quota.
type tempShare struct {
	quota *tempQuota
	user  string
	bytes int64
}

const waitForOthers = "Try again when one of them has ended."

// admit counts a new transfer, unless its user has too many.
func (q *tempQuota) admit(user string) (*tempShare, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	usage := q.byUser[user]
	if usage == nil {
		usage = new(tempUsage)
		q.byUser[user] = usage
	}
	if usage.transfers == q.maxTransfers {
		return nil, refusal(http.StatusTooManyRequests, "user %q has %d loads, searches or exports under way, which is the limit", user, usage.transfers).
			withHint(waitForOthers)
	}
	usage.transfers++
	return &tempShare{quota: q, user: user}, nil
}

// resize makes the share so many bytes, if the quota has room for them.
func (s *tempShare) resize(bytes int64) error {
	q := s.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	usage, limit := q.byUser[s.user], humanize.IBytes(uint64(q.maxBytes))
	switch {
	case bytes > q.maxBytes:
		return refusal(http.StatusRequestEntityTooLarge, "the files have more than %s, which is the console's limit", limit).
			withHint("Use the command line.")
	case usage.bytes-s.bytes+bytes > q.maxBytes:
		return refusal(http.StatusTooManyRequests, "the loads, searches and exports that user %q has under way have more than %s of files", s.user, limit).
			withHint(waitForOthers)
	}
	usage.bytes += bytes - s.bytes
	s.bytes = bytes
	return nil
}

// release gives back the share, once the transfer's files have been removed.
func (s *tempShare) release() {
	s.quota.mu.Lock()
	defer s.quota.mu.Unlock()
	usage := s.quota.byUser[s.user]
	usage.bytes -= s.bytes
	usage.transfers--
	if usage.transfers == 0 {
		delete(s.quota.byUser, s.user)
	}
}

// chargedBody is an upload's body, whose bytes are added to a share as they are read.
type chargedBody struct {
	io.ReadCloser
	share *tempShare
}

func (b chargedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err := b.share.resize(b.share.bytes + int64(n)); err != nil {
		return 0, err
	}
	return n, err
}

// chargeFolder runs fill, and cancels it if its files in a folder outgrow the share. The folder is measured now
// and then, since formats write their files in many ways, so fill may overshoot by what it writes in a moment.
func (s *tempShare) chargeFolder(ctx context.Context, folder string, fill func(context.Context) error) error {
	const pause = 250 * time.Millisecond
	filling, cancel := context.WithCancel(ctx)
	defer cancel()
	refused := make(chan error, 1)
	go func() {
		var err error
		for isLast := false; err == nil && !isLast; {
			isLast = !wait.For(filling, pause)
			err = s.resize(folderBytes(folder))
		}
		cancel()
		refused <- err
	}()
	err := fill(filling)
	cancel()
	return cmp.Or(<-refused, err)
}

// folderBytes passes over what it cannot read, since files are renamed and removed meanwhile.
func folderBytes(folder string) (bytes int64) {
	_ = filepath.Walk(folder, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			bytes += file.Size()
		}
		return nil
	})
	return bytes
}
