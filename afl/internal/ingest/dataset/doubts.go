package dataset

import (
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
	"arrayd/internal/storage/store"
)

// valuesNamed calls found for each pair of a dataset's metadata that has one of the names.
func (l *load) valuesNamed(metadata *store.Table, names []string, found func(sid int64, held loadstream.Pair)) error {
	slices.Sort(names)
	named := where.Condition{Column: nameColumn, Type: array.String, Texts: slices.Compact(names)}
	return l.lookUp(metadata, []int{sidColumn, nameColumn, valueColumn}, []*where.Condition{&named}, func(b *chunk.Batch, i int) error {
		found(b.Cols[sidColumn].Int(i), loadstream.Pair{Name: strings.Clone(b.Cols[nameColumn].Text(i)), Value: strings.Clone(b.Cols[valueColumn].Text(i))})
		return nil
	})
}

// doubtSecondValues gives a notice for each name under which a sheet adds a value to one that it
// does not repeat. That is how a correction looks, and both values would then match a query.
func (l *load) doubtSecondValues(annotated map[int64][]*loadstream.Annotation) error {
	table := l.kept(l.metadata)
	if table == nil || len(annotated) == 0 {
		return nil
	}
	names := map[string]bool{}
	for _, a := range l.annotations {
		for _, pair := range a.Metadata {
			names[pair.Name] = true
		}
	}
	// A sheet that finds its samples by file may well give them names of its own.
	delete(names, loadstream.SampleKey)
	delete(names, loadstream.FileKey)
	type place struct {
		sid  int64
		name string
	}
	held := map[place][]string{}
	err := l.valuesNamed(table, slices.Collect(maps.Keys(names)), func(sid int64, pair loadstream.Pair) {
		if annotated[sid] != nil {
			held[place{sid, pair.Name}] = append(held[place{sid, pair.Name}], pair.Value)
		}
	})
	var notices []string
	for _, sid := range slices.Sorted(maps.Keys(annotated)) {
		for _, a := range annotated[sid] {
			for _, pair := range a.Metadata {
				values := held[place{sid, pair.Name}]
				old := slices.IndexFunc(values, func(value string) bool { return !givesValue(annotated[sid], pair.Name, value) })
				if old >= 0 && !slices.Contains(values, pair.Value) {
					notices = append(notices, secondValueNotice(a.Source, sid, pair, values[old]))
				}
			}
		}
	}
	notice.TellFirst(l.notices.Doubt, notices)
	return err
}

// givesValue reports whether any of a sheet's rows has a value under a name.
func givesValue(rows []*loadstream.Annotation, name, value string) bool {
	return slices.ContainsFunc(rows, func(a *loadstream.Annotation) bool {
		return slices.Contains(a.Metadata, loadstream.Pair{Name: name, Value: value})
	})
}

func secondValueNotice(source string, sid int64, added loadstream.Pair, old string) string {
	literal := func(text string) string { return array.Value{Type: array.String, Text: text}.String() }
	return fmt.Sprintf("%s: sid %d gets %s = %s and keeps %s, since --append removes nothing; to correct the value, load with --update",
		source, sid, added.Name, literal(added.Value), literal(old))
}

// droppedSamples returns a name of each sample that the load replaces with none of its own.
func (l *load) droppedSamples() ([]string, error) {
	table, exists := l.txn.Snapshot().Table(l.metadata)
	hasSamples := exists && checkShape(table, array.MetadataSchema(), "metadata") == nil
	if !hasSamples || l.mode != Replace {
		return nil, nil
	}
	loaded := map[string]bool{}
	for _, s := range l.samples {
		for _, name := range s.names {
			loaded[name] = true
		}
	}
	names, reloaded := map[int64]string{}, map[int64]bool{}
	err := l.valuesNamed(table, []string{loadstream.SampleKey}, func(sid int64, held loadstream.Pair) {
		names[sid], reloaded[sid] = held.Value, reloaded[sid] || loaded[held.Value]
	})
	var dropped []string
	for _, sid := range slices.Sorted(maps.Keys(names)) {
		if !reloaded[sid] {
			dropped = append(dropped, names[sid])
		}
	}
	return dropped, err
}

func (l *load) doubtDropped(dataset string, dropped []string) {
	const mostNamed = 3
	if len(dropped) == 0 {
		return
	}
	which := fmt.Sprintf("the sample %s", dropped[0])
	if len(dropped) > 1 {
		named := strings.Join(dropped[:min(len(dropped), mostNamed)], ", ")
		if len(dropped) > mostNamed {
			named += ", ..."
		}
		which = fmt.Sprintf("%d samples (%s)", len(dropped), named)
	}
	fate := "earlier versions still have the regions"
	if l.removedVersions {
		fate = "the earlier versions go too, since the features differ"
	}
	l.notices.Doubt(fmt.Sprintf("--replace drops %s of %s that the load does not have, and %s; to replace only some samples, use --update",
		which, dataset, fate))
}

// DoubtName raises a doubt if a new dataset is given a name that is meant for one of its arrays.
func DoubtName(snapshot *store.Snapshot, name string, notices *notice.Log) {
	bare := strings.TrimSuffix(strings.TrimSuffix(name, region.RegionsOf("")), region.MetadataOf(""))
	if _, exists := snapshot.Table(region.RegionsOf(name)); !exists && bare != name {
		notices.Doubt(fmt.Sprintf("the dataset %s has its regions in %s. To have them in %s, call it %s.", name, region.RegionsOf(name), region.RegionsOf(bare), bare))
	}
}

// doubtKeptCells raises a doubt if an update by barcode leaves samples that came from a file of the same name. They are not
// removed, since they may be another file's: Cell Ranger calls every one fragments.tsv.gz.
func (l *load) doubtKeptCells(dataset string) error {
	var files []loadstream.Pair
	replaced := map[int64]bool{}
	err := l.readSampleMetadata(func(s *sample, pairs []loadstream.Pair) error {
		if s.replaces {
			replaced[s.sid] = true
		}
		isCell := slices.ContainsFunc(pairs, func(pair loadstream.Pair) bool { return pair.Name == loadstream.BarcodeKey })
		for _, pair := range pairs {
			if isCell && pair.Name == loadstream.FileKey && !slices.Contains(files, pair) {
				files = append(files, pair)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	held, err := l.samplesWith(files)
	var notices []string
	for _, file := range files {
		if kept := slices.DeleteFunc(held[file], func(sid int64) bool { return replaced[sid] }); len(kept) > 0 {
			notices = append(notices, fmt.Sprintf("--update keeps %d of the samples from an earlier %s, which this one lacks; to replace them all, run remove_samples(%s, file = %s) and load with --append",
				len(kept), file.Value, dataset, array.Value{Type: array.String, Text: file.Value}))
		}
	}
	notice.TellFirst(l.notices.Doubt, notices)
	return err
}
