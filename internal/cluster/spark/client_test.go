package spark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"arrayd/internal/cluster/spark/connectpb"
	"arrayd/internal/sqlerr"
)

var errUnavailable = status.Error(codes.Unavailable, "connection reset")

func wantReceipts(t *testing.T, c *Client, want ...string) {
	t.Helper()
	if got, err := c.Run(t.Context(), "s3://arrays/stage", len(want)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got receipts %q, %v; want %q", got, err, want)
	}
}

func wantFailure(t *testing.T, c *Client, tasks int, want string) error {
	t.Helper()
	got, err := c.Run(t.Context(), "s3://arrays/stage", tasks)
	if got != nil || sqlerr.Code(err) != sqlerr.IO || !strings.Contains(err.Error(), want) {
		t.Fatalf("got receipts %q, %v; want an error with %q", got, err, want)
	}
	return err
}

func TestStagesShareOneUploadAndLeaveNothing(t *testing.T) {
	m := answering("2 c", "0 a", "1 b")
	c := connect(t, m.serve(t))
	var stages sync.WaitGroup
	for range 4 {
		stages.Go(func() { wantReceipts(t, c, "a", "b", "c") })
	}
	stages.Wait()
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	if len(m.uploads) != 1 || !bytes.Equal(m.uploads[0], testProgram) {
		t.Errorf("%d uploads; want the program once", len(m.uploads))
	}
	session := m.executions[0].SessionId
	for _, e := range m.executions {
		if want := stageSQL("./server-"+session+"/arrayd", "s3://arrays/stage", 3); e.Plan.Root.Sql.Query != want {
			t.Errorf("ran %s; want %s", e.Plan.Root.Sql.Query, want)
		}
		if e.ClientObservedServerSideSessionId != "server-"+session || !slices.Contains(m.releasedOperations, e.OperationId) {
			t.Errorf("%v is not tied to the upload's session, or was not released", e)
		}
	}
	if !slices.Equal(m.releasedSessions, []string{session}) || m.interrupted != nil {
		t.Errorf("released %v and interrupted %v; want only %s released", m.releasedSessions, m.interrupted, session)
	}
}

func TestInstalledProgramIsNotUploaded(t *testing.T) {
	m := answering("0 a")
	c := connect(t, m.serve(t))
	c.options.Installed = "/opt/arrayd"
	wantReceipts(t, c, "a")
	if sql := m.executions[0].Plan.Root.Sql.Query; m.uploads != nil || !strings.Contains(sql, "/opt/arrayd") {
		t.Errorf("%d uploads, and ran %s", len(m.uploads), sql)
	}
}

func TestDamagedUploadIsNotRun(t *testing.T) {
	m := answering("0 a")
	m.damage = true
	_ = wantFailure(t, connect(t, m.serve(t)), 1, "damaged")
}

func TestReattaches(t *testing.T) {
	for name, ending := range map[string]error{"a stream ends": nil, "a proxy cuts it": errUnavailable} {
		t.Run(name, func(t *testing.T) {
			m := &mock{execute: func(_ int, _ *connectpb.ExecutePlanRequest, out responses) error {
				_ = sendRows(out, "first", "0 a")
				return ending
			}}
			m.reattach = func(request *connectpb.ReattachExecuteRequest, out responses) error {
				if request.LastResponseId == "first" {
					_ = sendRows(out, "second", "1 b", "2 c")
					return ending
				}
				return complete(out, "3 after "+request.LastResponseId)
			}
			wantReceipts(t, connect(t, m.serve(t)), "a", "b", "c", "after second")
			if len(m.executions) != 1 {
				t.Errorf("the stage ran %d times", len(m.executions))
			}
		})
	}
}

func TestLostSessionIsReplaced(t *testing.T) {
	for _, loss := range []error{
		errUnavailable,
		status.Error(codes.Internal, "[INVALID_HANDLE.SESSION_CHANGED] The handle is invalid."),
		status.Error(codes.Internal, "[INVALID_HANDLE.SESSION_CLOSED] The handle is invalid."),
	} {
		m := &mock{
			execute: func(n int, _ *connectpb.ExecutePlanRequest, out responses) error {
				if n > 0 {
					return complete(out, "0 new", "1 new")
				}
				_ = sendRows(out, "first", "0 old")
				return loss
			},
			reattach: func(*connectpb.ReattachExecuteRequest, responses) error { return loss },
		}
		c := connect(t, m.serve(t))
		wantReceipts(t, c, "new", "new")
		_ = c.Close()
		if len(m.uploads) != 2 || len(slices.Compact(m.releasedSessions)) != 2 {
			t.Errorf("after %v: %d uploads, and sessions %v released; want two of each", loss, len(m.uploads), m.releasedSessions)
		}
	}
}

func TestStageSurvivesAnotherDroppingItsSession(t *testing.T) {
	started, dropped := make(chan struct{}), make(chan struct{})
	m := &mock{execute: func(n int, _ *connectpb.ExecutePlanRequest, out responses) error {
		switch n {
		case 0:
			close(started)
			<-dropped
			return status.Error(codes.Internal, "[OPERATION_CANCELED] Operation has been canceled.")
		case 1:
			return errUnavailable
		}
		return complete(out, "0 a")
	}}
	c := connect(t, m.serve(t))
	go func() {
		<-started
		wantReceipts(t, c, "a")
		close(dropped)
	}()
	wantReceipts(t, c, "a")
}

func TestResubmissionsAreBounded(t *testing.T) {
	m := &mock{execute: func(int, *connectpb.ExecutePlanRequest, responses) error { return errUnavailable }}
	_ = wantFailure(t, connect(t, m.serve(t)), 1, "cannot reach Spark at sc://127.0.0.1")
	if len(m.executions) != 1+resubmissions {
		t.Errorf("the stage was submitted %d times", len(m.executions))
	}
}

func TestFailedJobGivesNoReceiptsAndIsNotRepeated(t *testing.T) {
	for failure, want := range map[string]string{
		"Subprocess exited with status 1. Error: no such bucket": "Spark failed: Subprocess exited with status 1. Error: no such bucket",
		"Subprocess exited with status 126. Error: wrong format": "executors cannot run arrayd",
	} {
		m := &mock{execute: func(_ int, _ *connectpb.ExecutePlanRequest, out responses) error {
			_ = sendRows(out, "first", "0 a")
			return status.Error(codes.Internal, failure+"\n\tat org.apache.spark.Task.run")
		}}
		err := wantFailure(t, connect(t, m.serve(t)), 1, want)
		if strings.Contains(err.Error(), "org.apache") || len(m.executions) != 1 {
			t.Errorf("after %d executions: %v", len(m.executions), err)
		}
	}
}

func TestEveryTaskNeedsOneReceipt(t *testing.T) {
	for _, test := range []struct {
		rows []string
		want string
	}{
		{[]string{"1 b"}, "1 receipts for 2 tasks"},
		{[]string{"0 a", "0 again"}, "0 again"},
		{[]string{"0 a", "2 c"}, "2 c"},
		{[]string{"0 a", "-1 c"}, "-1 c"},
		{[]string{"Welcome to bash", "0 a", "1 b"}, "Welcome to bash"},
	} {
		_ = wantFailure(t, connect(t, answering(test.rows...).serve(t)), 2, test.want)
	}
}

func TestDamagedBatchIsAnError(t *testing.T) {
	for _, data := range []string{"", "\xff\xff\xff\xff\x08\x00\x00\x00not arrow"} {
		m := &mock{execute: func(_ int, _ *connectpb.ExecutePlanRequest, out responses) error {
			return out.Send(&connectpb.ExecutePlanResponse{ArrowBatch: &connectpb.ArrowBatch{Data: []byte(data)}})
		}}
		_ = wantFailure(t, connect(t, m.serve(t)), 1, "Arrow")
	}
}

func TestAStatementWithoutColumnsHasNoRows(t *testing.T) {
	var data bytes.Buffer
	if err := ipc.NewWriter(&data, ipc.WithSchema(arrow.NewSchema(nil, nil))).Close(); err != nil {
		t.Fatal(err)
	}
	if rows, err := appendRows(nil, data.Bytes()); rows != nil || err != nil {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestCancelInterrupts(t *testing.T) {
	reason := errors.New("the user gave up")
	ctx, cancel := context.WithCancelCause(t.Context())
	m := &mock{execute: func(_ int, _ *connectpb.ExecutePlanRequest, out responses) error {
		cancel(reason)
		<-out.Context().Done()
		return nil
	}}
	c := connect(t, m.serve(t))
	if _, err := c.Run(ctx, "s3://arrays/stage", 1); !errors.Is(err, reason) {
		t.Errorf("got %v; want the cause of the cancellation", err)
	}
	_ = c.Close()
	if len(m.executions) != 1 || !slices.Equal(m.interrupted, []string{m.executions[0].OperationId}) {
		t.Errorf("interrupted %v of %v", m.interrupted, m.executions)
	}
}

func TestSlotsAreCountedInTheBackground(t *testing.T) {
	asked := make(chan struct{})
	var calls atomic.Int32
	m := answering("0")
	m.explain = func() (string, error) {
		<-asked
		if n := calls.Add(1); n >= 3 {
			return fmt.Sprintf("== Physical Plan ==\n*(1) Range (0, 1, step=1, splits=%d)", 100+n), nil
		}
		return "", errUnavailable
	}
	c := connect(t, m.serve(t))
	if slots := c.Slots(); slots != 0 {
		t.Errorf("%d slots before Spark answered", slots)
	}
	close(asked)
	for c.Slots() == 0 {
		time.Sleep(time.Millisecond)
	}
	if slots := c.Slots(); slots != 103 {
		t.Errorf("%d slots; want the first answer, 103", slots)
	}
}
