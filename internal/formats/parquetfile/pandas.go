package parquetfile

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/arrowstream"
)

// rangeIndex is an index of pandas that counts in even steps. pandas stores no column for it,
// only these numbers in the file's metadata.
type rangeIndex struct {
	Kind              string
	Name              any // text, a number, or null
	Start, Stop, Step int64
}

func (r rangeIndex) length() int64 {
	if r.Step < 0 {
		return max((r.Start-r.Stop-r.Step-1)/-r.Step, 0)
	}
	return max((r.Stop-r.Start+r.Step-1)/r.Step, 0)
}

// readPandasMetadata reports whether pandas has described the file in a way that fits metadata.
func (f *file) readPandasMetadata(metadata any) bool {
	text := f.property("pandas")
	return json.Unmarshal([]byte(text), metadata) == nil
}

// countedTimes describes, by heading, the periods and durations, which the file stores as bare integers.
func (f *file) countedTimes() map[string]string {
	types := map[string]string{}
	// These are notes by the file's writer. If they cannot be read, the columns are still what Parquet says.
	schema, _ := base64.StdEncoding.DecodeString(f.property("ARROW:schema"))
	units, _ := arrowstream.Durations(schema)
	for heading, unit := range units {
		types[heading] = fmt.Sprintf("a duration in units of %v in Arrow", unit)
	}
	var metadata struct {
		Columns []struct {
			Heading string `json:"field_name"`
			Type    string `json:"numpy_type"`
		} `json:"columns"`
	}
	if !f.readPandasMetadata(&metadata) {
		return types
	}
	for _, c := range metadata.Columns {
		if strings.HasPrefix(c.Type, "period[") || strings.HasPrefix(c.Type, "timedelta64") {
			types[c.Heading] = c.Type + " in pandas"
		}
	}
	return types
}

func (f *file) findRangeIndex() (index rangeIndex, found bool) {
	var metadata struct {
		Indexes []rangeIndex `json:"index_columns"`
	}
	// Any other index is a stored column and is given here by name, which does not decode.
	if !f.readPandasMetadata(&metadata) || len(metadata.Indexes) != 1 {
		return index, false
	}
	index = metadata.Indexes[0]
	return index, index.Kind == "range" && index.Step != 0
}

// addPandasIndex makes a column of a range index that has a name, as pandas does of every other index.
func (f *file) addPandasIndex(omitted []string) {
	index, found := f.findRangeIndex()
	if !found {
		return
	}
	heading, notices := fmt.Sprint(index.Name), f.input.Notices
	switch {
	case index.Name == nil:
		if index.Start != 0 || index.Step != 1 {
			notices.Inform(f.input.Path + ": the pandas index, which does not count the rows from 0, was left out since it has no name")
		}
	case slices.Contains(omitted, heading):
		notices.Inform(fmt.Sprintf("%s: the pandas index %s was left out, since the array has no such column", f.input.Path, heading))
	case index.length() != f.rows: // as when pyarrow has divided a table into partitions
		notices.Doubt(fmt.Sprintf("%s: the pandas index %s was left out, since it is for other rows than the file has: call reset_index() before saving", f.input.Path, heading))
	default:
		next := index.Start
		f.columns = append(f.columns, column{heading: heading, t: array.Int64, isRangeIndex: true, read: func(v *chunk.Vector, n int, _ array.Type) error {
			v.Reset(array.Int64, n)
			for i := range v.Ints {
				v.Ints[i] = next
				next += index.Step
			}
			return nil
		}})
	}
}

// OmitIndexesNotIn lets the table be appended to an array with the given columns, if none is for its range index.
func (t *Table) OmitIndexesNotIn(columns []string) error {
	for i, origin := range t.origins {
		matches := func(name string) bool { return name == t.headings[i] || strings.EqualFold(name, t.names[i]) }
		if origin.isRangeIndex && !slices.ContainsFunc(columns, matches) {
			t.omitted = append(t.omitted, t.headings[i])
		}
	}
	if t.omitted == nil {
		return nil
	}
	return t.readColumns()
}
