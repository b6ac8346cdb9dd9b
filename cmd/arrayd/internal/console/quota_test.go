package console

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAUsersUploadsShareOneQuota(t *testing.T) {
	quota := newUploadQuota(3, 10)
	send := func(user string, size int) (*chargedBody, error) {
		body, err := quota.admit(user, io.NopCloser(strings.NewReader(strings.Repeat("x", size))))
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.Copy(io.Discard, body)
		return body, err
	}
	fits := func(user string, size int) *chargedBody {
		body, err := send(user, size)
		if err != nil {
			t.Fatalf("%d bytes of %s: %v", size, user, err)
		}
		return body
	}
	first, second, others := fits("loader", 6), fits("loader", 4), fits("other", 10)
	refused, err := send("loader", 1)
	if err == nil || failureOf(err).status != http.StatusTooManyRequests {
		t.Errorf("a byte past the quota gave %v", err)
	}
	refused.release()
	first.release()
	for _, body := range []*chargedBody{fits("loader", 6), second, others} {
		body.release()
	}
	if len(quota.byUser) > 0 {
		t.Errorf("the quota still counts %v", quota.byUser)
	}
}
