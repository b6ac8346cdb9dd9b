package plan

// ScanBeneath returns the scan whose cells n takes one at a time, if n does nothing else. Such a node can be
// planned and opened any number of times, for next to nothing. For each of n's columns, dims has the scan's
// dimension to which a condition on it would be pushed, or -1.
func ScanBeneath(n Node) (scan *Scan, dims []int) {
	switch n := n.(type) {
	case *Scan:
		dims = Span(0, len(n.shape.Columns))
		for attr := n.shape.Rank; attr < len(dims); attr++ {
			dims[attr] = -1
		}
		return n, dims
	case Filter:
		return ScanBeneath(n.Input)
	case *selection:
		scan, inner := ScanBeneath(n.input)
		if scan == nil {
			return nil, nil
		}
		for _, source := range n.sources {
			dims = append(dims, inner[source])
		}
		return scan, dims
	case Apply:
		scan, dims = ScanBeneath(n.Input)
		for _, e := range n.Exprs {
			if scan == nil || !e.Deterministic() {
				return nil, nil
			}
			dims = append(dims, -1)
			if source, ok := e.ColumnIndex(); ok {
				dims[len(dims)-1] = dims[source]
			} else if source, ok := e.LooksUp(); ok {
				dims[len(dims)-1] = dims[source]
			}
		}
	}
	return scan, dims
}
