package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"arrayd/cmd/arrayd/internal/connect"
)

const (
	demoStream = "create stream reads <chrom:string, quality:int64>"
	demoView   = "create continuous view recent_reads with (range = '3 s', slide = '100 ms') as\n" +
		"  sort(grouped_aggregate(filter(reads, quality >= 20), count(*) as n, avg(quality) as mean, chrom), chrom)"
	demoChromosomes = 8
	demoFrame       = 100 * time.Millisecond
)

func newDemoStreamsCommand() *cobra.Command {
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "streams",
		Short: "Feed a stream and watch a view change",
		Long: `Sends made-up reads to a stream in a temporary folder, and shows a continuous view of the last
three seconds as it changes. Where the output is not a terminal, it prints the view once a second.`,
		Example: `  arrayd demo streams --for 30s`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if length < demoFrame {
				return usageErrorf("--for is %v; expected at least %v", length, demoFrame)
			}
			return runStreamsDemo(cmd.Context(), cmd.OutOrStdout(), length)
		},
	}
	cmd.Flags().DurationVar(&length, "for", 10*time.Second, "go on for `TIME`")
	return cmd
}

func runStreamsDemo(ctx context.Context, out io.Writer, length time.Duration) (err error) {
	scratch, err := os.MkdirTemp("", "arrayd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	conn, err := (&connect.Options{Data: filepath.Join(scratch, "data")}).Open(ctx, out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	fmt.Fprintf(out, "-- An instrument sends reads. The view keeps only their counts, for the last three seconds.\n%s;\n%s;\n\n", demoStream, demoView)
	if err := conn.Run(ctx, demoStream+";"+demoView); err != nil {
		return err
	}
	file, isFile := out.(*os.File)
	live, frames, drawn := isFile && term.IsTerminal(int(file.Fd())), int(length/demoFrame), 0
	ticker := time.NewTicker(demoFrame)
	defer ticker.Stop()
	for frame := 1; frame <= frames; frame++ {
		if _, err := conn.CopyFrom(ctx, strings.NewReader(madeUpReads(frame)), "COPY reads FROM STDIN"); err != nil {
			return err
		}
		if live || frame == frames || frame%int(time.Second/demoFrame) == 0 {
			picture, err := drawRecentReads(ctx, conn)
			if err != nil {
				return err
			}
			if live && drawn > 0 {
				fmt.Fprintf(out, "\x1b[%dA\x1b[J", drawn) // up, and clear
			}
			fmt.Fprint(out, picture)
			drawn = strings.Count(picture, "\n")
		}
		<-ticker.C
	}
	_, err = io.WriteString(out, "To follow a view of your own from psql:\n\n    COPY (subscribe(recent_reads)) TO STDOUT;\n")
	return err
}

// madeUpReads returns one frame's rows. The busiest chromosome moves along as time passes.
func madeUpReads(frame int) string {
	const most, framesPerTurn = 2000, 80
	var rows strings.Builder
	for c := 1; c <= demoChromosomes; c++ {
		phase := 2 * math.Pi * (float64(frame)/framesPerTurn - float64(c)/demoChromosomes)
		for range int(most * (1.1 + math.Sin(phase)) / 2.1) {
			fmt.Fprintf(&rows, "chr%d\t%d\n", c, 10+c+rand.IntN(30))
		}
	}
	return rows.String()
}

func drawRecentReads(ctx context.Context, conn *connect.Conn) (string, error) {
	const readsPerMark = 1200
	rows, err := conn.Records(ctx, "scan(recent_reads)")
	if err != nil {
		return "", err
	}
	var picture strings.Builder
	fmt.Fprintf(&picture, "scan(recent_reads);\n%-6s %7s %6s\n", "chrom", "n", "mean")
	for _, row := range rows {
		n, nErr := strconv.Atoi(row["n"])
		mean, meanErr := strconv.ParseFloat(row["mean"], 64)
		if err := errors.Join(nErr, meanErr); err != nil {
			return "", err
		}
		fmt.Fprintf(&picture, "%-6s %7d %6.2f  %s\n", row["chrom"], n, mean, strings.Repeat("#", n/readsPerMark))
	}
	return picture.String() + "\n", nil
}
