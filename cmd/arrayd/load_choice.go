package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/load"
	"arrayd/cmd/arrayd/internal/tabular"
)

// datasetFlags belong to the load of a dataset only.
var datasetFlags = append([]string{"update", "columns", "meta", "chr-style", "skip-bad", "one-based", "zero-based"}, signalFlagNames...)

// load makes a general array of a table or a NumPy file, and a dataset of anything else.
func (f *loadFlags) load(cmd *cobra.Command, args []string) error {
	name, paths := args[0], args[1:]
	isGiven := cmd.Flags().Changed
	first := ""
	if len(paths) > 0 && !slices.ContainsFunc(datasetFlags, isGiven) {
		first = paths[0]
	}
	if f.array.Format = tabular.Choose(f.format, first); f.array.Format == nil {
		if i := slices.IndexFunc(arrayFlags, isGiven); i >= 0 {
			return usageErrorf("--%s is for a general array: give --format, one of %s", arrayFlags[i], strings.Join(tabular.Names(), ", "))
		}
		return f.loadDataset(cmd, name, paths)
	}
	// Without a flag for its missing header, a file of fragments would be refused as a table.
	if f.format == "" && !slices.ContainsFunc(arrayFlags, isGiven) && load.HoldsFragments(first) {
		return f.loadDataset(cmd, name, paths)
	}
	return f.loadTable(cmd, name, paths)
}
