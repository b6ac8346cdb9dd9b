package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/export"
)

func init() { register(newExportCommand) }

type exportCommand struct {
	target  *connect.Options
	format  string
	options export.Options
}

func newExportCommand() *cobra.Command {
	var c exportCommand
	cmd := &cobra.Command{
		Use:   "export [flags] AFL",
		Short: "Write a query's result as BED, CSV, Parquet and so on",
		Long: `Writes the result of a query, or an array given by name. The format follows the ending of
-o, and is CSV on standard output. A name that ends in .gz is compressed as by bgzip.
Regions come sorted, as bedtools and tabix need them. A failed export leaves no file.
With --strict, BED and its kin also keep to the specification, as UCSC's tools need.

Formats: ` + strings.Join(export.Names(), ", ") + ".",
		Example: `  arrayd export -o depth.bedGraph "region_histogram(PEAKS_RD)"
  arrayd export --format narrowPeak --per-sample -o peaks/ PEAKS_RD
  arrayd export --format matrix "region_map(GENES_RD, PEAKS_RD)"`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	c.target = connect.Flags(cmd)
	c.target.StrictFlag(cmd)
	c.target.AsWarnings = true
	flags := cmd.Flags()
	flags.StringVar(&c.format, "format", "", "write the format `F`")
	flags.StringVarP(&c.options.Path, "output", "o", "", "write the file or folder `PATH` (default standard output)")
	flags.BoolVar(&c.options.PerSample, "per-sample", false, "write a folder with a region file and a .meta file for each sample")
	flags.BoolVar(&c.options.Header, "header", false, "start a file of regions with a # line that names its columns")
	flags.StringVar(&c.options.Metadata, "meta", "", "take the samples' names and metadata from `ARRAY` (default: the query's dataset)")
	flags.StringVar(&c.options.Value, "value", "", "the `ATTRIBUTE` to write as bedGraph, bigWig, matrix, mtx or npy")
	flags.StringVar(&c.options.Sizes, "sizes", "", "for bigWig and bigBed: a chrom.sizes `FILE`, or an array loaded from one")
	flags.StringVar(&c.options.Fill, "fill", "", "in a matrix, write `TEXT` such as 0 or NA where a sample has no value")
	flags.StringVar(&c.options.ColumnData, "coldata", "", "also write `FILE`, with the metadata of each column of the matrix")
	flags.BoolVar(&c.options.GuardFormulas, "guard-formulas", false, "in csv, tsv and matrix, put ' before text that a spreadsheet would run")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Names(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *exportCommand) run(cmd *cobra.Command, args []string) (err error) {
	options := c.options
	options.Stdout, options.Notices = cmd.OutOrStdout(), c.target.Notices(cmd.ErrOrStderr())
	if options.Path == "-" {
		options.Path = ""
	}
	if options.PerSample && c.format == "" {
		c.format = "bed"
	}
	if options.Format, err = export.Choose(c.format, options.Path); err == nil {
		err = options.Check()
	}
	if err != nil {
		return usageError{err}
	}
	return withConnection(cmd, c.target, func(ctx context.Context, conn *connect.Conn) error {
		return export.Run(ctx, conn, args[0], options)
	})
}
