package spark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"arrayd/internal/cluster/spark/connectpb"
	"arrayd/internal/formats/arrowstream"
	"arrayd/internal/formats/pgtext"
)

// mostFruitlessResets is how many streams in a row may be reset before a response, until the session counts as lost.
const mostFruitlessResets = 3

// statement is SQL, and the conditions on which it runs.
type statement struct {
	sql string
	// If serverID is set, Spark refuses the statement unless the session is still the one that it named so.
	serverID string
	// If patience is set, the statement fails once Spark has run none of the client's tasks for that long.
	patience time.Duration
}

// operation is one execution of a statement. It outlives the streams that carry its responses.
type operation struct {
	*session
	operationID  string
	lastResponse string
	complete     bool
	rows         [][]string
	// onProgress is called at each of Spark's reports of progress.
	onProgress func()
}

// execute runs a statement to its end, and returns no rows unless all came.
func (s *session) execute(ctx context.Context, what statement) ([][]string, error) {
	c := s.client
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	o := &operation{session: s, operationID: uuid.NewString()}
	// Patience counts from the first report, since a Spark that is set to send none seems idle however hard it works.
	o.onProgress = sync.OnceFunc(func() {
		c.background.Go(func() {
			if what.patience > 0 && c.activity.awaitIdle(ctx, what.patience) {
				cancel(errNoExecutor)
			}
		})
	})
	defer c.tidy(o.finish)
	defer c.activity.report(o, false)
	err := o.run(ctx, what)
	switch {
	case err == nil:
		return o.rows, nil
	case errors.Is(context.Cause(ctx), errNoExecutor):
		c.setSlots(0, errNoExecutor)
		return nil, errNoExecutor
	}
	return nil, err
}

// run submits the statement, and reads as many streams as its responses take.
func (o *operation) run(ctx context.Context, what statement) error {
	stream, err := o.client.service.ExecutePlan(ctx, &connectpb.ExecutePlanRequest{
		SessionId:                         o.id,
		UserContext:                       o.user,
		OperationId:                       o.operationID,
		ClientObservedServerSideSessionId: what.serverID,
		Plan:                              planOf(what.sql),
		RequestOptions:                    []*connectpb.RequestOption{{ReattachOptions: &connectpb.ReattachOptions{Reattachable: true}}},
	})
	for fruitlessResets := 0; err == nil; {
		before := o.lastResponse
		err = o.receive(stream)
		switch {
		case o.complete:
			return nil
		case errors.Is(err, io.EOF): // Spark ends a stream every two minutes
			fruitlessResets = 0
		case o.lastResponse != before && (wasReset(err) || status.Code(err) == codes.Unavailable): // a proxy cut one that was working
			fruitlessResets = 0
		case wasReset(err) && fruitlessResets < mostFruitlessResets: // or one that was quiet
			fruitlessResets++
		default:
			return err
		}
		stream, err = o.client.service.ReattachExecute(ctx, &connectpb.ReattachExecuteRequest{
			SessionId: o.id, UserContext: o.user, OperationId: o.operationID, LastResponseId: o.lastResponse,
		})
	}
	return err
}

func planOf(sql string) *connectpb.Plan {
	return &connectpb.Plan{Root: &connectpb.Relation{Sql: &connectpb.SQL{Query: sql}}}
}

// receive reads responses until the result is complete or the stream ends.
func (o *operation) receive(stream grpc.ServerStreamingClient[connectpb.ExecutePlanResponse]) error {
	for !o.complete {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		if progress := response.ExecutionProgress; progress != nil {
			o.client.activity.report(o, progress.NumInflightTasks > 0)
			o.onProgress()
		}
		if batch := response.ArrowBatch; batch != nil {
			o.client.activity.report(o, true) // a short task may begin and end between two reports
			if o.rows, err = appendRows(o.rows, batch.Data); err != nil {
				// Not wrapped, lest an EOF in the data pass for the end of the stream.
				return fmt.Errorf("its result is not readable as Arrow: %s", err.Error())
			}
		}
		o.lastResponse, o.complete = response.ResponseId, response.ResultComplete != nil
	}
	return nil
}

// finish stops the operation if it may still be running, and lets Spark forget its responses.
func (o *operation) finish(ctx context.Context) {
	if !o.complete {
		_, _ = o.client.service.Interrupt(ctx, &connectpb.InterruptRequest{
			SessionId: o.id, UserContext: o.user, OperationId: o.operationID, InterruptType: connectpb.InterruptType_INTERRUPT_TYPE_OPERATION_ID,
		})
	}
	_, _ = o.client.service.ReleaseExecute(ctx, &connectpb.ReleaseExecuteRequest{
		SessionId: o.id, UserContext: o.user, OperationId: o.operationID, ReleaseAll: &connectpb.ReleaseAll{},
	})
}

// appendRows decodes an Arrow stream onto rows. A null is the empty string.
func appendRows(rows [][]string, data []byte) ([][]string, error) {
	reader, err := arrowstream.NewReader(bytes.NewReader(data), pgtext.Zone{})
	if errors.Is(err, arrowstream.ErrNoColumns) { // the result of a statement that is no query
		return rows, nil
	} else if err != nil {
		return nil, err
	}
	for {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i := range batch.Len {
			row := make([]string, len(batch.Cols))
			for c := range batch.Cols {
				if !batch.Cols[c].IsNull(i) {
					row[c] = string(pgtext.Append(nil, &batch.Cols[c], i))
				}
			}
			rows = append(rows, row)
		}
	}
}
