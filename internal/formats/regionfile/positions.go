package regionfile

import (
	"errors"
	"fmt"
	"slices"
)

// positions is a table whose header names a chromosome and one position, as those of depths and of
// association tests do. Each row is a region of one base.
var positions = &Format{
	name: "positions",
	fits: func(s *shape) bool {
		return indexOfPlace(s.header, chrColumn) >= 0 && indexOfPosition(s.header) >= 0 && !s.namesCoordinates() && !s.namesEnd()
	},
	coordinates: []int{1},
	layout:      positionsLayout,
}

// indexOfPosition returns which of a header's names means a single position, or -1.
func indexOfPosition(names []string) int {
	return slices.IndexFunc(names, func(name string) bool {
		return slices.Contains([]string{"pos", "position", "bp", "coord", "coordinate", "basepairlocation"}, plain(name))
	})
}

func positionsLayout(s *shape) (*Layout, error) {
	position := indexOfPosition(s.header)
	switch {
	case position < 0 || indexOfPlace(s.header, chrColumn) < 0 || indexOfPlace(s.header, startColumn) >= 0 || indexOfPlace(s.header, endColumn) >= 0:
		return nil, errors.New("a table of positions needs a header that names chr and pos, and no start or end")
	case s.origin == Unstated:
		return nil, fmt.Errorf("the header names a position, %s, and no end; give --one-based or --zero-based to load each row as one base", shown(s.header[position]))
	}
	columns := s.byHeader(nil, bed12)
	columns[position] = column{name: s.header[position], role: leftRole}
	layout := newLayout(columns, nameColumn, scoreColumn)
	layout.oneBased = s.origin == OneBased
	layout.derive = func(r row) (err error) {
		end := r.slots[leftSlot]
		if !layout.oneBased {
			end++
		}
		r.slots[rightSlot], err = checkEnd(end)
		return err
	}
	return layout, s.columns.refuse("a table of positions")
}
