package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/console"
	"arrayd/internal/genome/synthetic"
)

// demoObjects are a grid and some live views, for the screens that are not about regions.
const demoObjects = `store(build(<celsius:double>[month=1:12; lat coords double(-89 to 89 by 2); lon coords double(-179 to 179 by 2)],
  27 - 0.0055 * pow(lat - 14 * cos((month - 7) * 0.52), 2) + 4 * sin(lon / 18) * cos(lat / 14) + 2 * sin(lon / 8 + lat / 10)), TEMPERATURE);
` + demoStream + ";\n" + demoView + `;
create continuous view read_quality with (range = '3 s', slide = '100 ms') as
  sort(grouped_aggregate(reads, count(*) as n, quality), quality)`

var demoDocuments = []console.Document{
	{Kind: "dashboard", Name: "Sequencer", Body: []byte(`{"tiles": [
		{"view": "recent_reads", "show": "bar"}, {"view": "read_quality", "show": "line"}, {"view": "recent_reads", "show": "table"}]}`)},
	{Kind: "query", Name: "Peaks in each sample", Body: []byte(`{"query": "aggregate(PEAKS_RD, count(*) as peaks, sid)", "tab": "chart"}`)},
	{Kind: "query", Name: "How alike the samples are", Body: []byte(`{"query": "region_jaccard(PEAKS_RD, PEAKS_RD)", "tab": "chart"}`)},
}

// runConsole is arrayd demo --ui.
func (c *demoCommand) runConsole(cmd *cobra.Command, scratch, data string) error {
	listener, err := c.browser.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if !cmd.Flags().Changed("samples") {
		c.samples = synthetic.AtlasKinds * 2
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Making up %s of peaks, their genes, a grid and a stream.\n", counted(c.samples, "sample"))
	if err := loadAtlas(cmd, c.samples, scratch, data); err != nil {
		return err
	}
	return withConnection(cmd, &connect.Options{Data: data, Files: scratch}, func(ctx context.Context, conn *connect.Conn) error {
		if err := conn.Run(ctx, demoObjects); err != nil {
			return err
		}
		for _, document := range demoDocuments {
			if err := document.Save(ctx, conn); err != nil {
				return err
			}
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return c.browser.serve(ctx, cmd, listener, conn, "data") })
		group.Go(func() error { return feedReads(ctx, conn) })
		return group.Wait()
	})
}

func loadAtlas(cmd *cobra.Command, samples int, scratch, data string) error {
	atlas, peaks, genes := synthetic.NewAtlas(1), filepath.Join(scratch, "peaks"), filepath.Join(scratch, "genes.bed")
	if err := errors.Join(atlas.WriteSamples(peaks, samples), atlas.WriteGenes(genes)); err != nil {
		return err
	}
	for _, args := range [][]string{{"PEAKS", peaks}, {"GENES", genes}} {
		if run(cmd.Context(), append([]string{"load", "--data", data}, args...), cmd.InOrStdin(), io.Discard, cmd.ErrOrStderr()) != 0 {
			return errReported
		}
	}
	return nil
}

// feedReads sends made-up reads to the stream until ctx ends.
func feedReads(ctx context.Context, conn *connect.Conn) error {
	for frame, ticks := 1, time.Tick(demoFrame); ; frame++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		// The server refuses the rows if the user drops the stream, which is no reason to end the demo.
		_, err := conn.CopyFrom(ctx, strings.NewReader(madeUpReads(frame)), "COPY reads FROM STDIN")
		if err != nil && ctx.Err() == nil && connect.Code(err) == "" {
			return err
		}
	}
}
