package regionfile

import (
	"errors"

	"arrayd/internal/formats/textfile"
)

// chromSizes gives each chromosome as the region from 0 to its length. Further columns, as
// a FASTA index has, are passed over.
var chromSizes = &Format{
	name:        "chrom.sizes",
	endings:     []string{"chrom.sizes", "sizes", "chromsizes", "genome", "fai"},
	coordinates: []int{1},
	layout: func(s *shape) (*Layout, error) {
		columns := []column{chrColumn, {name: "length", role: rightRole}}
		const faiWidth = 5
		for s.width == faiWidth && len(columns) < faiWidth {
			columns = append(columns, skipColumn)
		}
		return newLayout(columns, nameColumn, scoreColumn).fixed("chrom.sizes"), s.columns.refuse("chrom.sizes")
	},
}

// ParseSizes reads all the lines of a chrom.sizes file or a FASTA index.
func ParseSizes(file string, text []byte) (*Rows, error) {
	layout, text, line, err := NewHead(file, chromSizes, Columns{}, Unstated).read(text, 1)
	if err != nil {
		return nil, err
	}
	if layout == nil {
		return nil, &textfile.Error{File: file, Cause: errors.New("no chromosome is listed")}
	}
	rows := new(Parser).parseLines(layout, text, line, func(line int, cause error) bool {
		err = &textfile.Error{File: file, Line: line, Cause: cause}
		return false
	})
	return rows, err
}
