package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/tabular"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/lex"
)

// arrayFlags belong to the load of a general array only.
var arrayFlags = []string{"dims", "schema", "header", "no-header", "decimal", "date-order", "nan"}

func addArrayFlags(cmd *cobra.Command, o *tabular.Options) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Dims, "dims", nil, "for an array: the `COLUMNS` that become dimensions (default: the row's number)")
	flags.StringVar(&o.Schema, "schema", "", "for an array: a `SCHEMA` whose types override the inferred ones, such as '<zip:string>'")
	flags.IntVar(&o.Text.HeaderLine, "header", 0, "for csv and tsv: the `LINE` that names the columns")
	flags.BoolVar(&o.Text.NoHeader, "no-header", false, "for csv and tsv: no line names the columns")
	flags.StringVar(&o.Text.Decimal, "decimal", "", "for csv and tsv: the decimal `MARK`, . or ,")
	flags.StringVar(&o.Text.DateOrder, "date-order", "", "for csv and tsv: the `ORDER` in dates such as 01/02/2020, dmy or mdy")
	flags.Var(&o.NaN, "nan", "for an array: the `RULE` for NaN: keep it, store null, or leave the cell empty (default: keep, with a notice)")
	cmd.MarkFlagsMutuallyExclusive("header", "no-header")
}

// loadTable checks the arguments of a load into a general array, and runs it.
func (f *loadFlags) loadTable(cmd *cobra.Command, name string, paths []string) error {
	isGiven := cmd.Flags().Changed
	switch i, text := slices.IndexFunc(datasetFlags, isGiven), f.array.Text; {
	case i >= 0:
		return usageErrorf("--%s is for genomic files, and --format %s makes a general array", datasetFlags[i], f.format)
	case !lex.IsName(name):
		return usageErrorf("%q cannot name an array: the name comes before the file, and has letters, digits and _", name)
	case len(paths) != 1:
		return usageErrorf("a general array is loaded from one file, or one folder of Parquet files; got %d. For files of regions give --format bed", len(paths))
	case !slices.Contains([]string{"", ".", ","}, text.Decimal):
		return usageErrorf("--decimal is %q, not . or ,", text.Decimal)
	case !slices.Contains([]string{"", "dmy", "mdy"}, text.DateOrder):
		return usageErrorf("--date-order is %q, not dmy or mdy", text.DateOrder)
	case isGiven("header") && text.HeaderLine < 1:
		return usageErrorf("--header is %d, and lines count from 1; --no-header says that there is none", text.HeaderLine)
	}
	return f.loadArray(cmd, name, paths[0])
}

func (f *loadFlags) loadArray(cmd *cobra.Command, name, path string) error {
	started, stderr := time.Now(), cmd.ErrOrStderr()
	options := f.array
	options.Path, options.Stdin, options.Append, options.Replace = path, cmd.InOrStdin(), f.append, f.replace
	options.Notices = f.site.notices()
	return f.site.withConnection(func(ctx context.Context, conn *connect.Conn) error {
		result, err := tabular.Load(ctx, conn, name, options)
		if err != nil {
			return conn.ExplainLoad(ctx, err)
		}
		fmt.Fprintf(stderr, "Loaded %s into %s %s in %.2f s.\n", counted(int(result.Cells), "cell"), name, tabular.Summary(result.Schema), time.Since(started).Seconds())
		if namesRegions(result.Schema) && !cmd.Flags().Changed("format") {
			options.Notices.Inform("this is a general array, with the coordinates as they are written. For the region operators, load the file with --format bed, " +
				"which works out whether they count from 0 or from 1")
		}
		return nil
	})
}

func namesRegions(schema array.Schema) bool {
	var names []string
	for _, attr := range schema.Attrs {
		names = append(names, attr.Name)
	}
	return regionfile.NamesRegions(names)
}
