package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/shell"
	"arrayd/internal/genome/synthetic"
)

func init() { register(newDemoCommand) }

// The sizes of Cattani et al., "Evaluating Genomic Big Data Operations on SciDB and Spark".
const (
	demoSampleRegions    = 50_600
	demoReferenceRegions = 506_000
	demoSharedSites      = 400_000
)

var demoQueries = []struct{ story, afl string }{
	{"Q1. Filter on a coordinate. Only the blocks of that chromosome are read.",
		"aggregate(filter(DS_RD, chr = 'chr1'), count(*), sum(score));"},
	{"Q2. Filter on an attribute. Of all the columns, only score is read.",
		"aggregate(filter(DS_RD, score > 0.9), count(*), sum(score));"},
	{"Q3. Both filters at once.",
		"aggregate(filter(DS_RD, chr = 'chr1' and score > 0.9), count(*), sum(score));"},
	{"Q4. Summarise each sample. Here are the first five.",
		"limit(aggregate(DS_RD, count(*), avg(score), sid), 5);"},
	{"Q5. Histogram: how many regions cover each stretch of the genome, as bedtools genomecov -bg.",
		"aggregate(apply(region_histogram(DS_RD), bases, accumulation * (right - left)),\n  count(*), max(accumulation), sum(bases));"},
	{"Q6. Map: for each sample, count its regions on each reference region, as bedtools intersect -c.",
		"aggregate(apply(region_map(REF_RD, DS_RD), hit, iif(count > 0, 1, 0)),\n  sum(count), max(count), sum(hit));"},
}

const demoEnding = `To try your own files:

    arrayd load --data db PEAKS folder/ --meta samples.csv
    arrayd shell --data db             (\? lists its commands, \h the operators)
    arrayd ui --data db                (the same in a browser)
    arrayd export --data db -o depth.bedGraph "region_histogram(PEAKS_RD)"
    arrayd serve --data db             (then: psql -h 127.0.0.1 -p 1239)

To keep this demo's data and query it yourself:

    arrayd demo --keep db && arrayd shell --data db
`

type demoCommand struct {
	samples int
	keep    string
	ui      bool
	browser browserFlags
}

func newDemoCommand() *cobra.Command {
	var c demoCommand
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Load made-up samples and run six queries on them",
		Long: `Makes up BED files, loads them into a database in a temporary folder, runs and explains
the six benchmark queries, and removes the folder. With --ui it opens the web console
instead, on made-up peaks, genes, a grid of temperatures and a running stream.`,
		Example: `  arrayd demo
  arrayd demo --ui
  arrayd demo --samples 200 --keep db`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	cmd.Flags().IntVar(&c.samples, "samples", 20, "make up `N` samples")
	cmd.Flags().StringVar(&c.keep, "keep", "", "load into the data directory `DIR`, and leave it there")
	cmd.Flags().BoolVar(&c.ui, "ui", false, "open the web console, on data that is made to be looked at")
	c.browser.add(cmd)
	cmd.AddCommand(newDemoStreamsCommand())
	return cmd
}

func (c *demoCommand) run(cmd *cobra.Command, _ []string) error {
	if c.samples < 1 {
		return usageErrorf("--samples is %d; expected at least 1", c.samples)
	}
	if !c.ui && (cmd.Flags().Changed("http") || c.browser.stayClosed) {
		return usageErrorf("--http and --no-open need --ui")
	}
	scratch, err := os.MkdirTemp("", "arrayd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	data := c.keep
	if data == "" {
		data = filepath.Join(scratch, "data")
	}
	if c.ui {
		return c.runConsole(cmd, scratch, data)
	}
	if err := c.load(cmd, scratch, data); err != nil {
		return err
	}
	if err := runDemoQueries(cmd, data); err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), demoEnding)
	return err
}

func (c *demoCommand) load(cmd *cobra.Command, scratch, data string) error {
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Making up %s of %s regions, and a reference of %s.\n",
		counted(c.samples, "BED file"), humanize.Comma(demoSampleRegions), humanize.Comma(demoReferenceRegions))
	study := synthetic.NewStudy(1, demoSharedSites)
	if err := study.WriteSamples(filepath.Join(scratch, "samples"), c.samples, demoSampleRegions); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, "ref.bed"), study.BED(0, demoReferenceRegions), 0o666); err != nil {
		return err
	}
	for _, dataset := range []struct{ name, path string }{{"DS", "samples"}, {"REF", "ref.bed"}} {
		fmt.Fprintf(out, "\n$ arrayd load %s %s\n", dataset.name, dataset.path)
		args := []string{"load", "--data", data, dataset.name, filepath.Join(scratch, dataset.path)}
		if run(cmd.Context(), args, cmd.InOrStdin(), out, cmd.ErrOrStderr()) != 0 {
			return errReported
		}
	}
	fmt.Fprint(out, "\nA dataset is two arrays. DS_RD holds the regions, on the dimensions sid (the sample), chr,\nleft, right, strand and x. DS_MD holds each sample's metadata.\n\n")
	return nil
}

func runDemoQueries(cmd *cobra.Command, data string) (err error) {
	out := cmd.OutOrStdout()
	session, err := shell.Open(cmd.Context(), &connect.Options{Data: data}, shell.Options{Out: out, Err: cmd.ErrOrStderr(), Timing: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	for _, query := range demoQueries {
		fmt.Fprintf(out, "-- %s\n%s\n\n", query.story, query.afl)
		if err := runScript(cmd.Context(), session, strings.NewReader(query.afl), ""); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}
