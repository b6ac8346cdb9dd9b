package formats

import (
	"cmp"
	"strings"
)

// Pair is one item of a sample's metadata.
type Pair struct{ Name, Value string }

// Sample is what a file may say of a sample besides its regions.
type Sample struct {
	// Name is empty for a sample that has none.
	Name string
	// Metadata is sorted. A name may have several values.
	Metadata []Pair
}

// Samples describes samples by the texts of their sids. The sid of a result can be an attribute of any type.
type Samples map[string]Sample

// Name returns what a sample is called, whether or not it is described.
func (s Samples) Name(sid string) string { return cmp.Or(s[sid].Name, "sample_"+sid) }

// DistinctNames keeps samples' names apart, also where letter case does not count.
type DistinctNames map[string]bool

// Claim returns name, with the sid added if it is taken.
func (taken DistinctNames) Claim(name, sid string) string {
	for taken[strings.ToLower(name)] {
		name += "_" + sid
	}
	taken[strings.ToLower(name)] = true
	return name
}
