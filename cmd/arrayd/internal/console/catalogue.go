package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/description"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

func init() { register("GET /api/catalogue", reading, listCatalogue) }

// entry is a dataset, an array, a view or a stream. A dataset has the schema of its regions.
type entry struct {
	description.Description
	Kind string `json:"kind"`
	// Status is the row of list('views') or list('streams').
	Status map[string]string `json:"status,omitempty"`
	Cells  *int64            `json:"cells,omitempty"`
	Bytes  *int64            `json:"bytes,omitempty"`
}

func listCatalogue(r *request) (any, error) {
	arrays, err := r.conn.Arrays(r.Context())
	if err != nil {
		return nil, err
	}
	entries := []entry{}
	for _, kind := range []string{"view", "stream"} {
		derived, err := r.listDerived(kind)
		if err != nil {
			return nil, err
		}
		entries = append(entries, derived...)
	}
	isListed, datasets := map[string]bool{documentArray: true}, datasetsAmong(arrays)
	for _, e := range entries {
		isListed[e.Name] = true
	}
	for _, dataset := range datasets {
		isListed[region.MetadataOf(dataset)] = true
	}
	for _, a := range arrays {
		if isListed[a.Name] {
			continue
		}
		e := entry{Description: a, Kind: "array"}
		if r.URL.Query().Has("sizes") {
			r.addSize(&e)
		}
		if dataset, ok := datasets[a.Name]; ok {
			e.Name, e.Kind = dataset, "dataset"
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, r.Context().Err()
}

// datasetsAmong returns the name of each dataset, by the name of its regions.
func datasetsAmong(arrays []description.Description) map[string]string {
	exists, datasets := map[string]bool{}, map[string]string{}
	for _, a := range arrays {
		exists[a.Name] = true
	}
	for name := range exists {
		if dataset, isRegions := strings.CutSuffix(name, region.RegionsOf("")); isRegions && exists[region.MetadataOf(dataset)] {
			datasets[name] = dataset
		}
	}
	return datasets
}

func (r *request) listDerived(kind string) ([]entry, error) {
	records, err := r.conn.Records(r.Context(), "list('"+kind+"s')")
	entries := make([]entry, len(records))
	for i, status := range records {
		// An object that has just been dropped has no schema, and must not keep the others from being listed.
		d, _ := r.conn.Describe(r.Context(), "scan("+lex.QuoteName(status["name"])+")")
		d.Name = status["name"]
		entries[i] = entry{Description: d, Kind: kind, Status: status}
	}
	return entries, err
}

// addSize leaves the size out if the array has just been removed.
func (r *request) addSize(e *entry) {
	summary, err := r.conn.Records(r.Context(), "summarize("+lex.QuoteName(e.Name)+")")
	if err != nil || len(summary) == 0 {
		return
	}
	cells, _ := strconv.ParseInt(summary[0]["count"], 10, 64) // a null is 0
	bytes, _ := strconv.ParseInt(summary[0]["bytes"], 10, 64)
	e.Cells, e.Bytes = &cells, &bytes
}
