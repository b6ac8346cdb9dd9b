package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/load"
	"arrayd/internal/formats/alignment"
)

// signalFlags are the flags of load for signal, reads and fragments.
type signalFlags struct {
	bin                          int64
	reads                        alignment.Selection
	required, excluded, sampleBy string
}

var signalFlagNames = []string{"bin", "fragments", "split", "min-mapq", "require-flags", "exclude-flags", "sample-by"}

func (f *signalFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Int64Var(&f.bin, "bin", 0, "for bigWig, wiggle and bedGraph: store the mean of every `N` bases")
	flags.BoolVar(&f.reads.Fragments, "fragments", false, "for BAM and SAM: a region for each proper pair, not for each read")
	flags.BoolVar(&f.reads.Split, "split", false, "for BAM and SAM: a region for each part of a spliced read")
	flags.IntVar(&f.reads.MinMapQ, "min-mapq", 0, "for BAM and SAM: leave out reads whose mapping quality is below `Q`")
	flags.StringVar(&f.required, "require-flags", "0", "for BAM and SAM: keep only reads with all of these `FLAGS`, as samtools view -f")
	flags.StringVar(&f.excluded, "exclude-flags", "0", "for BAM and SAM: leave out reads with any of these `FLAGS`, such as 1804 or DUP,SECONDARY")
	flags.StringVar(&f.sampleBy, "sample-by", "file", "for fragments: `WHAT` makes a sample, file or barcode")
	cmd.MarkFlagsMutuallyExclusive("fragments", "split")
}

func (f *signalFlags) apply(cmd *cobra.Command, options *load.Options) (err error) {
	options.Bin, options.Reads, options.ByBarcode = f.bin, f.reads, f.sampleBy == "barcode"
	if options.Reads.Required, err = alignment.ParseFlags(f.required); err != nil {
		return fmt.Errorf("--require-flags: %w", err)
	}
	if options.Reads.Excluded, err = alignment.ParseFlags(f.excluded); err != nil {
		return fmt.Errorf("--exclude-flags: %w", err)
	}
	switch {
	case cmd.Flags().Changed("bin") && (f.bin < 1 || f.bin > array.MaxCoordinate):
		return fmt.Errorf("--bin is %d, not a number of bases", f.bin)
	case f.reads.MinMapQ < 0 || f.reads.MinMapQ > math.MaxUint8:
		return fmt.Errorf("--min-mapq is %d, and a mapping quality is from 0 to %d", f.reads.MinMapQ, math.MaxUint8)
	case options.Reads.Required&options.Reads.Excluded != 0:
		return errors.New("--require-flags and --exclude-flags share a flag, so no read would be left")
	case f.sampleBy != "file" && !options.ByBarcode:
		return fmt.Errorf("--sample-by is %q, not file or barcode", f.sampleBy)
	case options.ByBarcode && len(options.Paths) == 0:
		return errors.New("--sample-by barcode needs files of fragments")
	}
	return nil
}
