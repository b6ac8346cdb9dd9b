package search

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/load"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regiontext"
)

// Read returns the regions that a load with the given options would store, in the form of the package regiontext.
// It has the loader write its stream, and reads that as the server would. So whatever loads can be searched with.
func Read(ctx context.Context, options load.Options) ([]byte, error) {
	plan, err := load.Plan(options)
	if err := cmp.Or(err, options.Notices.Err()); err != nil {
		return nil, err
	}
	frames, stream := io.Pipe()
	defer frames.Close() // which ends the loader, if it has not ended
	// Nothing waits for the loader, which may be stuck reading a terminal.
	defer context.AfterFunc(ctx, func() { stream.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := plan.Send(ctx, stream, io.Discard)
		stream.CloseWithError(cmp.Or(err, ctx.Err()))
	}()
	return asText(frames, options.Paths[0])
}

// asText returns the regions of a load stream, which was made of the file at a path.
func asText(stream io.Reader, path string) ([]byte, error) {
	frames, err := loadstream.NewReader(stream)
	if err != nil {
		return nil, err
	}
	var text []byte
	var batch chunk.Batch
	for count := 0; ; {
		kind, payload, err := frames.Next()
		if err != nil || kind == loadstream.KindEnd {
			return text, err
		}
		if kind != loadstream.KindRegions && kind != loadstream.KindFewRegions {
			continue
		}
		regions, err := loadstream.ParseRegions(kind, payload)
		if err != nil {
			return nil, err
		}
		if err := regions.DecodeBatch(&batch); err != nil {
			return nil, err
		}
		for i := range batch.Len {
			text = regiontext.Append(text, regions.Chromosome, batch.Cols[loadstream.Left].Int(i), batch.Cols[loadstream.Right].Int(i))
		}
		count += batch.Len
		if err := regiontext.CheckSize(count, len(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
}
