package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/load"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/cmd/arrayd/internal/tabular"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
	"arrayd/internal/notice"
)

func init() { register(newLoadCommand) }

type loadFlags struct {
	connection                                   *connect.Options
	append, replace, update, oneBased, zeroBased bool
	format, columns, sheet, chrStyle             string
	skipBad                                      int
	array                                        tabular.Options
	signal                                       signalFlags
	site                                         loadSite
}

// loadSite is where a load was asked for: on a command line, or in the web console.
type loadSite interface {
	notices() *notice.Log
	// progress returns a writer that counts the bytes read from the files. The total is -1 if it is not known.
	progress(total int64) io.WriteCloser
	withConnection(work func(context.Context, *connect.Conn) error) error
}

type commandLine struct {
	cmd    *cobra.Command
	target *connect.Options
}

func (c commandLine) notices() *notice.Log { return c.target.Notices(c.cmd.ErrOrStderr()) }

func (c commandLine) progress(total int64) io.WriteCloser {
	return newProgress(c.cmd.ErrOrStderr(), total)
}

func (c commandLine) withConnection(work func(context.Context, *connect.Conn) error) error {
	return withConnection(c.cmd, c.target, work)
}

func newLoadCommand() *cobra.Command { return new(loadFlags).command() }

func (f *loadFlags) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load [--append | --update | --replace] NAME PATH...",
		Short: "Load genomic files into a dataset, or a table into an array",
		Long: `Loads files or folders, a sample per file, into NAME_RD (regions) and NAME_MD (metadata),
in one commit. Files may be in any order and compressed with gzip, bgzip or zstd; - is
standard input. Metadata comes from FILE.meta and from the --meta sheet.

One CSV, TSV, Parquet or NumPy file is loaded into the general array NAME instead, unless
--one-based, --zero-based or another flag for regions says that it holds regions.`,
		Example: `  arrayd load PEAKS peaks/ --meta samples.tsv
  arrayd load --append PEAKS new/*.narrowPeak.gz
  arrayd load --append --meta more.csv PEAKS
  arrayd load --update PEAKS peaks/K562.CTCF.narrowPeak.gz
  arrayd load GENES genes.bed --columns biotype:string,tpm:double
  arrayd load --bin 50 SIGNAL *.bigWig
  arrayd load --fragments --min-mapq 30 --exclude-flags DUP READS *.bam
  arrayd load --sample-by barcode CELLS fragments.tsv.gz
  arrayd load --one-based DMRS dmrs.csv
  arrayd load --dims station,day WEATHER weather.csv`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := f.load(cmd, args)
			if errors.Is(err, context.Canceled) { // before there was a connection
				return connect.ErrInterrupted
			}
			return err
		},
	}
	f.connection = connect.Flags(cmd)
	f.connection.StrictFlag(cmd)
	f.connection.AsWarnings = true
	f.site = commandLine{cmd, f.connection}
	flags := cmd.Flags()
	flags.BoolVar(&f.append, "append", false, "add to NAME, or create it")
	flags.BoolVar(&f.update, "update", false, "replace the samples of NAME that have these files' names, or the values that the sheet gives, keeping the sids")
	flags.BoolVar(&f.replace, "replace", false, "replace NAME, or create it")
	flags.StringVar(&f.format, "format", "", "the files' `FORMAT`, if their names do not say: "+strings.Join(regionfile.Names(), ", ")+", bedN+M; "+strings.Join(tabular.Names(), ", "))
	flags.StringVar(&f.columns, "columns", "", "the columns after the standard ones, as a `LIST` of name:type (string, int64, double)")
	flags.BoolVar(&f.oneBased, "one-based", false, "load regions whose positions count from 1 and include the end, as in GFF and R")
	flags.BoolVar(&f.zeroBased, "zero-based", false, "load regions whose positions count from 0 and stop before the end, as in BED")
	flags.StringVar(&f.sheet, "meta", "", "a sample `SHEET` with a column named file, sample, File accession or Peaks")
	flags.StringVar(&f.chrStyle, "chr-style", "", "rename chromosomes in a `STYLE`: ucsc (chr1, chrM) or ensembl (1, MT)")
	flags.IntVar(&f.skipBad, "skip-bad", 0, "leave out up to `N` bad rows, and report each")
	f.signal.add(cmd)
	addArrayFlags(cmd, &f.array)
	cmd.MarkFlagsMutuallyExclusive("append", "replace", "update")
	cmd.MarkFlagsMutuallyExclusive("one-based", "zero-based")
	return cmd
}

// mode returns the mode of the COPY statement.
func (f *loadFlags) mode() string {
	switch {
	case f.append:
		return "append"
	case f.replace:
		return "replace"
	case f.update:
		return "update"
	}
	return "create"
}

func (f *loadFlags) origin() regionfile.Origin {
	switch {
	case f.oneBased:
		return regionfile.OneBased
	case f.zeroBased:
		return regionfile.ZeroBased
	}
	return regionfile.Unstated
}

var chromosomeStyles = map[string]func(string) string{"": nil, "ucsc": chromosome.UCSC, "ensembl": chromosome.Ensembl}

func (f *loadFlags) datasetOptions(name string, paths []string) (options load.Options, err error) {
	rename, knownStyle := chromosomeStyles[strings.ToLower(f.chrStyle)]
	inputs := append([]string{f.sheet}, paths...)
	switch {
	case !lex.IsName(region.RegionsOf(name)) || name == "":
		return options, fmt.Errorf("%q cannot name a dataset: the name comes before the files, and has letters, digits and _", name)
	case len(paths) == 0 && (f.sheet == "" || !f.append && !f.update):
		return options, errors.New("no files to load; for metadata alone, give --meta with --append or --update")
	case slices.Contains(inputs[slices.Index(inputs, load.Stdin)+1:], load.Stdin):
		return options, errors.New("standard input can be read only once")
	case !knownStyle:
		return options, fmt.Errorf("--chr-style is %q, not ucsc or ensembl", f.chrStyle)
	case f.skipBad < 0:
		return options, fmt.Errorf("--skip-bad is %d, not a number of rows", f.skipBad)
	}
	options = load.Options{Paths: paths, Sheet: f.sheet, Origin: f.origin(), SkipBad: f.skipBad, Rename: rename}
	if f.format != "" {
		if options.Format, err = regionfile.Named(f.format); err != nil {
			return options, err
		}
	}
	if f.columns != "" {
		if options.Columns, err = regionfile.ParseColumns(f.columns); err != nil {
			return options, fmt.Errorf("--columns: %w", err)
		}
	}
	return options, nil
}

func (f *loadFlags) loadDataset(cmd *cobra.Command, name string, paths []string) error {
	options, err := f.datasetOptions(name, paths)
	if err == nil {
		err = f.signal.apply(cmd, &options)
	}
	if err != nil {
		return usageError{err}
	}
	started, stderr := time.Now(), cmd.ErrOrStderr()
	options.Stdin = cmd.InOrStdin()
	options.Notices = f.site.notices()
	plan, err := load.Plan(options)
	if err := cmp.Or(err, options.Notices.Err()); err != nil {
		return err
	}
	var totals load.Totals
	statement := fmt.Sprintf("COPY DATASET %s FROM STDIN (format arrayd, mode '%s')", lex.QuoteName(name), f.mode())
	send := func(ctx context.Context, stream io.Writer) (err error) {
		progress := f.site.progress(plan.Bytes())
		defer progress.Close()
		totals, err = plan.Send(ctx, stream, progress)
		return err
	}
	return f.site.withConnection(func(ctx context.Context, conn *connect.Conn) error {
		if err := conn.Send(ctx, statement, send); err != nil {
			return err
		}
		fmt.Fprintln(stderr, describeLoad(name, totals, time.Since(started)))
		return nil
	})
}

// newProgress returns a bar that counts the bytes written to it, and shows only on a terminal.
func newProgress(stderr io.Writer, total int64) io.WriteCloser {
	return progressBar{progressbar.NewOptions64(cmp.Or(total, -1),
		progressbar.OptionSetVisibility(printable.IsTerminal(stderr)),
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("reading"),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())}
}

type progressBar struct{ *progressbar.ProgressBar }

// Write never fails, as the bar's own does when a file has grown since its size was taken.
func (p progressBar) Write(read []byte) (int, error) {
	_ = p.Add(len(read))
	return len(read), nil
}

func describeLoad(name string, totals load.Totals, took time.Duration) string {
	if totals.Samples == 0 {
		return fmt.Sprintf("Matched %s against %s.", counted(totals.Annotations, "sheet row"), region.MetadataOf(name))
	}
	skipped := ""
	if totals.Skipped > 0 {
		skipped = ", skipping " + counted(totals.Skipped, "bad row")
	}
	return fmt.Sprintf("Loaded %s of %s into %s and %s in %.2f s%s.", counted(totals.Regions, "region"), counted(totals.Samples, "sample"),
		region.RegionsOf(name), region.MetadataOf(name), took.Seconds(), skipped)
}

func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
