package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/genome/region"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// This file has what the mode Update does before it writes as Append does: it finds the samples that the load
// replaces, and deletes their regions and the metadata that the load gives anew.

// matchSamples gives each of the load's samples the sid of the dataset's sample that has its name, if one does.
func (l *load) matchSamples() error {
	held, err := l.namesakes()
	if err != nil {
		return err
	}
	replacedBy := map[int64]string{}
	var unmatched []string
	for i := range l.samples {
		s := &l.samples[i]
		sids, name := matchNames(s.names, held)
		switch {
		case len(sids) == 0:
			unmatched = append(unmatched, fmt.Sprintf("%s replaces no sample of %s, since none has its name, so it is added", s.source, l.regions))
			continue
		case len(sids) > 1:
			return sqlerr.New(sqlerr.Collision, "%s could replace sid %d or sid %d, since both have the sample name %q", s.source, sids[0], sids[1], name).
				WithHint("Tell them apart with a sheet that has the columns file and sample.")
		case replacedBy[sids[0]] != "":
			return sqlerr.New(sqlerr.Collision, "both %s and %s would replace sid %d, which has the sample name %q", replacedBy[sids[0]], s.source, sids[0], name)
		}
		s.sid, s.replaces, replacedBy[sids[0]] = sids[0], true, s.source
	}
	notice.TellFirst(l.notices.Doubt, unmatched)
	return nil
}

// matchNames returns the samples that have the most telling of some names, and that name.
func matchNames(names []string, held map[loadstream.Pair][]int64) (sids []int64, name string) {
	for _, candidate := range names {
		if matched := held[loadstream.Pair{Name: loadstream.SampleKey, Value: candidate}]; len(matched) > 0 && (sids == nil || len(matched) < len(sids)) {
			sids, name = matched, candidate
		}
	}
	return sids, name
}

// orderSamplesBySid numbers the load's samples again, since their cells are written in the order of those numbers.
func (l *load) orderSamplesBySid() {
	slices.SortFunc(l.samples, func(a, b sample) int { return cmp.Compare(a.sid, b.sid) })
	numbers := make([]int32, len(l.samples))
	for i := range l.samples {
		numbers[l.samples[i].number], l.samples[i].number = int32(i), i
	}
	for i := range l.frames {
		l.frames[i].sample = numbers[l.frames[i].sample]
	}
}

func (l *load) deleteReplacedRegions() error {
	var sids []int64
	for _, s := range l.samples {
		if s.replaces {
			sids = append(sids, s.sid)
		}
	}
	if len(sids) == 0 {
		return nil
	}
	_, err := deleteCells(l.txn, l.kept(l.regions), sids, nil, func(*chunk.Batch, int) bool { return true })
	return err
}

// deleteReplacedValues deletes the values that samples hold under the names that the load gives them, unless it repeats them.
func (l *load) deleteReplacedValues(annotated map[int64][]*loadstream.Annotation) error {
	given, err := l.givenPairs(annotated)
	if err != nil || len(given) == 0 {
		return err
	}
	own := map[int64][]loadstream.Pair{}
	err = l.valuesNamed(l.kept(l.metadata), []string{loadstream.SampleKey, loadstream.FileKey}, func(sid int64, held loadstream.Pair) {
		if given[sid] != nil {
			own[sid] = append(own[sid], held)
		}
	})
	if err != nil {
		return err
	}
	_, err = DeleteMetadata(l.txn, l.metadata, slices.Collect(maps.Keys(given)), func(sid int64, held loadstream.Pair) bool {
		if held.Name == loadstream.SampleKey && keepsName(held.Value, own[sid], given[sid]) {
			return false
		}
		return !slices.Contains(given[sid], held) && slices.ContainsFunc(given[sid], func(pair loadstream.Pair) bool { return pair.Name == held.Name })
	})
	return err
}

// givenPairs returns the metadata that the load has for each of the dataset's samples.
func (l *load) givenPairs(annotated map[int64][]*loadstream.Annotation) (map[int64][]loadstream.Pair, error) {
	given := map[int64][]loadstream.Pair{}
	for sid, rows := range annotated {
		for _, row := range rows {
			given[sid] = append(given[sid], row.Metadata...)
		}
	}
	return given, l.readSampleMetadata(func(s *sample, pairs []loadstream.Pair) error {
		if !s.replaces {
			return nil
		}
		given[s.sid] = append(given[s.sid], pairs...)
		return l.hold(s.payload.Size + frameBytes*len(pairs))
	})
}

// keepsName reports whether a sample keeps one of its names, given those and its file. A load always repeats the name by
// which it finds a sample, so only a new name replaces others. The name that comes from the file stays, for later updates to find.
func keepsName(name string, own, given []loadstream.Pair) bool {
	isNewName := func(pair loadstream.Pair) bool {
		return pair.Name == loadstream.SampleKey && !slices.Contains(own, pair)
	}
	namesFile := func(pair loadstream.Pair) bool {
		return pair.Name == loadstream.FileKey && (pair.Value == name || strings.HasPrefix(pair.Value, name+"."))
	}
	return !slices.ContainsFunc(given, isNewName) || slices.ContainsFunc(own, namesFile)
}

// DeleteMetadata makes a version of a dataset's metadata without the pairs of some samples that are doomed. Workers call doomed concurrently.
func DeleteMetadata(txn *store.Txn, name string, sids []int64, doomed func(sid int64, held loadstream.Pair) bool) (store.Deletion, error) {
	table, _ := txn.Table(name)
	if err := checkShape(table, array.MetadataSchema(), "metadata"); err != nil {
		return store.Deletion{}, err
	}
	return deleteCells(txn, table, sids, []int{nameColumn, valueColumn}, func(b *chunk.Batch, i int) bool {
		return doomed(b.Cols[sidColumn].Int(i), loadstream.Pair{Name: b.Cols[nameColumn].Text(i), Value: b.Cols[valueColumn].Text(i)})
	})
}

// deleteCells deletes the cells of some samples that are doomed, which depends on the given columns.
func deleteCells(txn *store.Txn, table *store.Table, sids []int64, columns []int, doomed func(b *chunk.Batch, i int) bool) (store.Deletion, error) {
	inSamples, reads := where.OneOf(region.Sid, sids), make([]bool, len(table.Schema.Types()))
	for _, column := range append(columns, region.Sid) {
		reads[column] = true
	}
	newMatcher := func() func(*chunk.Batch) ([]int32, error) {
		var matches []int32
		return func(b *chunk.Batch) ([]int32, error) {
			matches = matches[:0]
			sids, isChosen := &b.Cols[region.Sid], false
			for i := range b.Len {
				if i == 0 || sids.Int(i) != sids.Int(i-1) {
					isChosen = inSamples.Holds(sids, i)
				}
				if isChosen && doomed(b, i) {
					matches = append(matches, int32(i))
				}
			}
			return matches, nil
		}
	}
	return txn.Delete(table.Name, store.DeleteOptions{Columns: reads, Where: []*where.Condition{&inSamples}, NewMatcher: newMatcher})
}
