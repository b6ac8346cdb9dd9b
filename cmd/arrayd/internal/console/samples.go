package console

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"arrayd/cmd/arrayd/internal/samples"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

func init() {
	register("GET /api/datasets/{name}/samples", reading, listSamples)
	register("POST /api/sample-names", reading, nameSamples)
}

type sample struct {
	Sid  int64  `json:"sid"`
	Name string `json:"name"`
	// Metadata has each name's values, of which there may be several.
	Metadata map[string][]string `json:"metadata"`
}

// scanRegions returns the query for all the regions of a dataset.
func scanRegions(dataset string) string {
	return "scan(" + lex.QuoteName(region.RegionsOf(dataset)) + ")"
}

func listSamples(r *request) (any, error) {
	regions, err := r.operand(scanRegions(r.PathValue("name")))
	if err != nil {
		return nil, err
	}
	names, all, err := r.samplesOf(regions)
	return map[string]any{"names": names, "samples": all}, err
}

// nameSamples gives, for each column of a query that numbers samples, the names of those that have one.
func nameSamples(r *request) (any, error) {
	query, err := r.decodeOperand()
	if err != nil {
		return nil, err
	}
	byColumn := map[string]map[string]string{}
	for _, column := range []string{samples.Own, samples.Partners} {
		described, err := samples.Of(r.Context(), r.conn, query, column)
		if err != nil {
			return nil, err
		}
		names := map[string]string{}
		for sid, known := range described {
			if known.Name != "" {
				names[sid] = known.Name
			}
		}
		if len(names) > 0 {
			byColumn[column] = names
		}
	}
	return byColumn, nil
}

// samplesOf returns the names of the metadata, and the samples, that a query of regions stands for.
func (r *request) samplesOf(regions string) ([]string, []sample, error) {
	described, err := samples.Of(r.Context(), r.conn, regions, samples.Own)
	if err != nil {
		return nil, nil, err
	}
	all, names := []sample{}, map[string]bool{}
	for sid, known := range described {
		s := sample{Name: described.Name(sid), Metadata: map[string][]string{}}
		if s.Sid, err = strconv.ParseInt(sid, 10, 64); err != nil {
			return nil, nil, err
		}
		for _, pair := range known.Metadata {
			s.Metadata[pair.Name] = append(s.Metadata[pair.Name], pair.Value)
			names[pair.Name] = true
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.Sid, b.Sid) })
	sortedNames := slices.AppendSeq([]string{}, maps.Keys(names))
	slices.Sort(sortedNames)
	return sortedNames, all, nil
}
