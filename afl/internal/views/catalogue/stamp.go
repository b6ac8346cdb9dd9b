package catalogue

import "weak"

// Stamp returns values that are all equal in two commits only if a view has the same cells in both. Records and arrays
// never change in place, so their addresses serve: a step that changes a view stores its progress anew.
func (s *Snapshot) Stamp(o *Object) []any {
	p, err := s.Progress(o)
	if err != nil {
		return []any{new(byte)} // which equals no other
	}
	stamp := []any{o.ID, o.ViewOptions, s.addressOf(progressKey(o))}
	for _, page := range p.Pages {
		stamp = append(stamp, s.addressOf(pageKey(o, page)))
	}
	for _, name := range o.Uses {
		if table, stored := s.Arrays.Table(name); stored {
			stamp = append(stamp, weak.Make(table))
		}
	}
	for _, name := range o.TailInputs {
		if view := s.ByName[name]; view != nil {
			stamp = append(stamp, s.Stamp(view)...)
		}
	}
	return stamp
}

func (s *Snapshot) addressOf(key string) *byte {
	if encoded, _ := s.Storage.Record(key); len(encoded) > 0 {
		return &encoded[0]
	}
	return nil
}
