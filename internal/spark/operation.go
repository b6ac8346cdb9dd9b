package spark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"arrayd/internal/spark/connectpb"
)

// operation is one execution of a statement. It outlives the streams that carry its responses.
type operation struct {
	*session
	operationID  string
	lastResponse string
	complete     bool
	rows         [][]string
}

// execute runs a statement to its end, and returns no rows unless all came. Given a serverID, Spark
// refuses the statement if the session is no longer the one that it named so.
func (s *session) execute(ctx context.Context, sql, serverID string) ([][]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o := &operation{session: s, operationID: uuid.NewString()}
	defer s.client.tidy(o.finish)
	stream, err := s.client.service.ExecutePlan(ctx, &connectpb.ExecutePlanRequest{
		SessionId:                         s.id,
		UserContext:                       s.user,
		OperationId:                       o.operationID,
		ClientObservedServerSideSessionId: serverID,
		Plan:                              planOf(sql),
		RequestOptions:                    []*connectpb.RequestOption{{ReattachOptions: &connectpb.ReattachOptions{Reattachable: true}}},
	})
	for err == nil {
		before := o.lastResponse
		if err = o.receive(stream); o.complete {
			return o.rows, nil
		}
		// Spark ends a stream every two minutes, and a proxy may cut one that was working.
		if errors.Is(err, io.EOF) || status.Code(err) == codes.Unavailable && o.lastResponse != before {
			stream, err = s.client.service.ReattachExecute(ctx, &connectpb.ReattachExecuteRequest{
				SessionId: s.id, UserContext: s.user, OperationId: o.operationID, LastResponseId: o.lastResponse,
			})
		}
	}
	return nil, err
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
		if batch := response.ArrowBatch; batch != nil {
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
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			row := make([]string, batch.NumCols())
			for j, column := range batch.Columns() {
				if column.IsValid(i) {
					row[j] = strings.Clone(column.ValueStr(i))
				}
			}
			rows = append(rows, row)
		}
	}
	return rows, reader.Err()
}
