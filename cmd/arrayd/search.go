package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/load"
	"arrayd/cmd/arrayd/internal/search"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/lex"
)

func init() { register(newSearchCommand) }

type searchCommand struct {
	// reading has the flags that say how to read a file, as they do for a load.
	reading         loadFlags
	sizes, universe string
	csv             bool
	options         search.Options
}

func newSearchCommand() *cobra.Command {
	var c searchCommand
	cmd := &cobra.Command{
		Use:   "search DATASET FILE (--sizes SIZES | --universe UNIVERSE)",
		Short: "Rank a dataset's samples by their overlap with a file of regions",
		Long: `Tests every sample of DATASET against the regions in FILE, and prints the samples from the
most significant down. FILE is read as by arrayd load; - is standard input. Nothing is stored.

With --sizes the test is that of bedtools fisher, and with --universe that of LOLA.
Each takes a file or, if there is no file of that name, a dataset.
Any array or view of regions may stand for a dataset.`,
		Example: `  arrayd search PEAKS mine.narrowPeak --sizes hg19.chrom.sizes --top 20
  arrayd search PEAKS mine.bed --universe DHS --meta cell,target --csv`,
		Args: cobra.ExactArgs(2),
		RunE: c.run,
	}
	c.reading.connection = connect.Flags(cmd)
	c.reading.connection.StrictFlag(cmd)
	c.reading.connection.AsWarnings = true
	flags := cmd.Flags()
	flags.StringVar(&c.sizes, "sizes", "", "test against the whole genome, whose chromosomes' `SIZES` are in this file or dataset")
	flags.StringVar(&c.universe, "universe", "", "test within the regions of a `UNIVERSE`, which is a file or a dataset")
	flags.IntVar(&c.options.Top, "top", 0, "print only the first `N` samples (default all)")
	flags.StringSliceVar(&c.options.Metadata, "meta", nil, "add a column for each of these metadata `NAMES`")
	flags.StringVar(&c.options.Tail, "tail", "greater", "the `TAIL` to test: greater (enrichment), less (depletion) or two")
	flags.BoolVar(&c.csv, "csv", false, "print the result as CSV")
	flags.StringVar(&c.reading.format, "format", "", "FILE's `FORMAT`, if its name does not say")
	flags.StringVar(&c.reading.columns, "columns", "", "FILE's columns after the standard ones, as a `LIST` of name:type")
	flags.BoolVar(&c.reading.oneBased, "one-based", false, "FILE's positions count from 1 and include the end, as in GFF and R")
	flags.BoolVar(&c.reading.zeroBased, "zero-based", false, "FILE's positions count from 0 and stop before the end, as in BED")
	flags.IntVar(&c.reading.skipBad, "skip-bad", 0, "leave out up to `N` bad rows of FILE, and report each")
	flags.StringVar(&c.reading.chrStyle, "chr-style", "", "rename the chromosomes of all files in a `STYLE`: ucsc (chr1, chrM) or ensembl (1, MT)")
	cmd.MarkFlagsOneRequired("sizes", "universe")
	cmd.MarkFlagsMutuallyExclusive("sizes", "universe")
	cmd.MarkFlagsMutuallyExclusive("one-based", "zero-based")
	return cmd
}

func (c *searchCommand) run(cmd *cobra.Command, args []string) error {
	options, background := c.options, c.sizes+c.universe
	options.Dataset, options.InUniverse = args[0], cmd.Flags().Changed("universe")
	reading, err := c.reading.datasetOptions(args[0], args[1:])
	switch {
	case err != nil:
		return usageError{err}
	case options.Top < 0:
		return usageErrorf("--top is %d, not a number of samples", options.Top)
	case !slices.Contains([]string{"greater", "less", "two"}, options.Tail):
		return usageErrorf("--tail is %q, not greater, less or two", options.Tail)
	case slices.Contains(options.Metadata, ""):
		return usageErrorf("--meta has an empty name")
	case args[1] == load.Stdin && background == load.Stdin:
		return usageErrorf("standard input can be read only once")
	}
	reading.Stdin, reading.Notices = cmd.InOrStdin(), c.reading.connection.Notices(cmd.ErrOrStderr())
	if options.Query, err = search.Read(cmd.Context(), reading); err != nil {
		return err
	}
	if isDatasetName(background) {
		options.BackgroundDataset = background
	} else if options.Background, err = c.readBackground(cmd.Context(), reading); err != nil {
		return err
	}
	printTable := table.Aligned
	if c.csv {
		printTable = table.CSV
	}
	return withConnection(cmd, c.reading.connection, func(ctx context.Context, conn *connect.Conn) error {
		columns, rows, err := search.Run(ctx, conn, options)
		if err != nil {
			return err
		}
		return printTable(cmd.OutOrStdout(), columns, rows)
	})
}

// isDatasetName reports whether a word could name a dataset, and names no file.
func isDatasetName(word string) bool {
	_, err := os.Stat(word)
	return lex.IsName(word) && errors.Is(err, fs.ErrNotExist)
}

// readBackground reads the file of sizes or the universe. Of the options for the query, only those that are true of any file apply.
func (c *searchCommand) readBackground(ctx context.Context, query load.Options) (_ []byte, err error) {
	options := load.Options{Paths: []string{c.sizes + c.universe}, Rename: query.Rename, Stdin: query.Stdin, Notices: query.Notices}
	if c.sizes != "" {
		if options.Format, err = regionfile.Named("chrom.sizes"); err != nil {
			return nil, err
		}
	}
	return search.Read(ctx, options)
}
