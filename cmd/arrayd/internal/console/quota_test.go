package console

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAUsersUploadsShareOneQuota(t *testing.T) {
	quota := newTempQuota(3, 10)
	send := func(user string, size int) (*tempShare, error) {
		share, err := quota.admit(user)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.Copy(io.Discard, chargedBody{io.NopCloser(strings.NewReader(strings.Repeat("x", size))), share})
		return share, err
	}
	fits := func(user string, size int) *tempShare {
		share, err := send(user, size)
		if err != nil {
			t.Fatalf("%d bytes of %s: %v", size, user, err)
		}
		return share
	}
	first, second, others := fits("loader", 6), fits("loader", 4), fits("other", 10)
	refused, err := send("loader", 1)
	if err == nil || failureOf(err).status != http.StatusTooManyRequests {
		t.Errorf("a byte past the quota gave %v", err)
	}
	refused.release()
	first.release()
	for _, share := range []*tempShare{fits("loader", 6), second, others} {
		share.release()
	}
	if len(quota.byUser) > 0 {
		t.Errorf("the quota still counts %v", quota.byUser)
	}
}

func TestAnExportIsStoppedAtTheQuota(t *testing.T) {
	quota := newTempQuota(3, 10)
	export := func(size int, isEndless bool) error {
		share, err := quota.admit("exporter")
		if err != nil {
			t.Fatal(err)
		}
		folder := t.TempDir()
		return share.chargeFolder(t.Context(), folder, func(ctx context.Context) error {
			if err := os.WriteFile(filepath.Join(folder, "result"), make([]byte, size), 0o600); err != nil || !isEndless {
				return err
			}
			<-ctx.Done()
			return ctx.Err()
		})
	}
	if err := export(11, true); err == nil || failureOf(err).status != http.StatusRequestEntityTooLarge {
		t.Errorf("an export past the whole quota gave %v", err)
	}
	if err := export(6, false); err != nil {
		t.Errorf("an export within the quota gave %v", err)
	}
	if err := export(6, false); err == nil || failureOf(err).status != http.StatusTooManyRequests {
		t.Errorf("an export past what the first has left gave %v", err)
	}
}
