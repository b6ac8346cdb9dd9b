package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// The columns of [array.MetadataSchema].
const (
	sidColumn = iota
	nameHash1
	nameHash2
	valueHash1
	valueHash2
	nameColumn
	valueColumn
	metadataColumns
)

// metadataCell is a pair of one sample, at the hashes of its name and value.
type metadataCell struct {
	hashes [4]int64
	loadstream.Pair
}

func cellOf(pair loadstream.Pair) metadataCell {
	c := metadataCell{Pair: pair}
	c.hashes[0], c.hashes[1] = array.Hash(pair.Name)
	c.hashes[2], c.hashes[3] = array.Hash(pair.Value)
	return c
}

func cellAt(b *chunk.Batch, i int) metadataCell {
	c := metadataCell{Pair: loadstream.Pair{Name: b.Cols[nameColumn].Text(i), Value: b.Cols[valueColumn].Text(i)}}
	for h := range c.hashes {
		c.hashes[h] = b.Cols[nameHash1+h].Int(i)
	}
	return c
}

// writeMetadata writes what the annotations add to earlier samples, then the new samples'.
func (l *load) writeMetadata() error {
	annotated, err := l.matchAnnotations()
	if err != nil {
		return err
	}
	if len(annotated) == 0 && len(l.samples) == 0 && l.mode.keeps() {
		return nil
	}
	if l.mode == Update {
		err = l.deleteReplacedValues(annotated)
	} else {
		err = cmp.Or(l.warnOfRepeatedNames(), l.doubtSecondValues(annotated))
	}
	if err != nil {
		return err
	}
	writer, err := l.write(l.metadata, array.MetadataSchema())
	if err != nil {
		return err
	}
	out := metadataWriter{appender: writer.NewAppender()}
	for _, sid := range slices.Sorted(maps.Keys(annotated)) {
		var pairs []loadstream.Pair
		for _, a := range annotated[sid] {
			if pairs = append(pairs, a.Metadata...); len(pairs) > loadstream.MaxPairs {
				return sqlerr.New(sqlerr.OverLimit, "%s: sample %d gets more than the limit of %d pairs of metadata", a.Source, sid, loadstream.MaxPairs)
			}
		}
		if err := out.add(sid, pairs); err != nil {
			return err
		}
	}
	if err := l.readSampleMetadata(func(s *sample, pairs []loadstream.Pair) error { return out.add(s.sid, pairs) }); err != nil {
		return err
	}
	return out.appender.Flush()
}

// readSampleMetadata reads the pairs of each of the load's samples back from the spool.
func (l *load) readSampleMetadata(take func(*sample, []loadstream.Pair) error) (err error) {
	var payload []byte
	spool := l.spool.newReader(l.run.Allowance)
	for i := range l.samples {
		if payload, err = spool.Read(l.samples[i].payload, payload); err != nil {
			return err
		}
		sent, err := loadstream.ParseSample(payload)
		if err != nil {
			return err
		}
		if err := take(&l.samples[i], sent.Metadata); err != nil {
			return err
		}
	}
	return nil
}

var metadataTypes = array.MetadataSchema().Types()

type metadataWriter struct {
	appender *store.Appender
	batch    chunk.Batch
}

// add writes one sample's pairs. A pair that is repeated is one cell.
func (w *metadataWriter) add(sid int64, pairs []loadstream.Pair) error {
	cells := make([]metadataCell, len(pairs))
	for i, pair := range pairs {
		cells[i] = cellOf(pair)
	}
	cells, err := distinct(cells)
	if err != nil {
		return err
	}
	b := &w.batch
	b.Reset(metadataColumns)
	b.Len = len(cells)
	for c, t := range metadataTypes {
		b.Cols[c].Reset(t, len(cells))
	}
	b.Cols[sidColumn].SetConst(array.Value{Type: array.Int64, Int: sid})
	for i, cell := range cells {
		for h, hash := range cell.hashes {
			b.Cols[nameHash1+h].Ints[i] = hash
		}
		b.Cols[nameColumn].Texts[i], b.Cols[valueColumn].Texts[i] = cell.Name, cell.Value
	}
	return w.appender.Append(b)
}

// distinct sorts one sample's cells and drops the repeats.
func distinct(cells []metadataCell) ([]metadataCell, error) {
	slices.SortFunc(cells, func(a, b metadataCell) int { return slices.Compare(a.hashes[:], b.hashes[:]) })
	cells = slices.Compact(cells)
	for i := 1; i < len(cells); i++ {
		if cells[i].hashes == cells[i-1].hashes {
			return nil, errCollision(cells[i-1].Pair, cells[i].Pair)
		}
	}
	return cells, nil
}

func errCollision(a, b loadstream.Pair) error {
	return sqlerr.New(sqlerr.Collision, "the metadata %.80q = %.80q and %.80q = %.80q have the same hashes, so one sample cannot hold both",
		a.Name, a.Value, b.Name, b.Value)
}

// findCells calls found for each of the dataset's cells that lies at the hashes of one of the
// pairs. What it holds is the pair, unless there is a collision.
func (l *load) findCells(pairs []loadstream.Pair, found func(sid int64, sought, held loadstream.Pair) error) error {
	table := l.kept(l.metadata)
	if table == nil || len(pairs) == 0 {
		return nil
	}
	sought := map[[4]int64]loadstream.Pair{}
	var names, values []int64
	for _, pair := range pairs {
		c := cellOf(pair)
		if _, seen := sought[c.hashes]; !seen {
			sought[c.hashes], names, values = pair, append(names, c.hashes[0]), append(values, c.hashes[2])
		}
	}
	byValue, byName := where.OneOf(valueHash1, values), where.OneOf(nameHash1, names)
	columns := []int{sidColumn, nameHash1, nameHash2, valueHash1, valueHash2, nameColumn, valueColumn}
	return l.lookUp(table, columns, []*where.Condition{&byValue, &byName}, func(b *chunk.Batch, i int) error {
		held := cellAt(b, i)
		if pair, ok := sought[held.hashes]; ok {
			return found(b.Cols[sidColumn].Int(i), pair, held.Pair)
		}
		return nil
	})
}

// samplesWith returns, for each of the pairs, the sids of the dataset's samples that have it.
func (l *load) samplesWith(pairs []loadstream.Pair) (map[loadstream.Pair][]int64, error) {
	sids := map[loadstream.Pair][]int64{}
	return sids, l.findCells(pairs, func(sid int64, sought, held loadstream.Pair) error {
		if held == sought {
			sids[sought] = append(sids[sought], sid)
		}
		return nil
	})
}

// namesakes returns, for each name of the load's samples, the sids of the dataset's samples that have it.
func (l *load) namesakes() (map[loadstream.Pair][]int64, error) {
	var pairs []loadstream.Pair
	for _, s := range l.samples {
		for _, name := range s.names {
			pairs = append(pairs, loadstream.Pair{Name: loadstream.SampleKey, Value: name})
		}
	}
	return l.samplesWith(pairs)
}

func (l *load) warnOfRepeatedNames() error {
	sids, err := l.namesakes()
	if err != nil {
		return err
	}
	var notices []string
	for _, s := range l.samples {
		sid := s.sid
		for _, name := range s.names {
			pair := loadstream.Pair{Name: loadstream.SampleKey, Value: name}
			if earlier := sids[pair]; len(earlier) == 0 {
				sids[pair] = []int64{sid}
			} else if earlier[0] != sid {
				notices = append(notices, fmt.Sprintf("%s is loaded as sid %d, but sid %d already has the sample name %q", s.source, sid, earlier[0], name))
				break
			}
		}
	}
	notice.TellFirst(l.notices.Doubt, notices)
	return nil
}

// matchAnnotations returns the annotations of each earlier sample that has any.
func (l *load) matchAnnotations() (map[int64][]*loadstream.Annotation, error) {
	var keys, pairs []loadstream.Pair
	for _, a := range l.annotations {
		keys, pairs = append(keys, a.Keys...), append(pairs, a.Metadata...)
	}
	sids, err := l.samplesWith(keys)
	if err != nil {
		return nil, err
	}
	annotated := map[int64][]*loadstream.Annotation{}
	var unmatched []*loadstream.Annotation
	var ambiguous []string
	for i := range l.annotations {
		a := &l.annotations[i]
		key := slices.IndexFunc(a.Keys, func(key loadstream.Pair) bool { return len(sids[key]) > 0 })
		if key < 0 {
			unmatched = append(unmatched, a)
			continue
		}
		matched := sids[a.Keys[key]]
		if len(matched) > 1 {
			ambiguous = append(ambiguous, fmt.Sprintf("%s: %s %q matches %d samples, and each gets the row",
				a.Source, a.Keys[key].Name, a.Keys[key].Value, len(matched)))
		}
		if err := l.hold(frameBytes * len(matched)); err != nil {
			return nil, err
		}
		for _, sid := range matched {
			annotated[sid] = append(annotated[sid], a)
		}
	}
	if len(unmatched) > 0 { // a sheet may describe more than the dataset has, but hardly nothing of it
		l.notices.Add(notice.Notice{Text: loadstream.Unmatched(unmatched), Doubt: len(annotated) == 0})
	}
	notice.TellFirst(l.notices.Doubt, ambiguous)
	return annotated, l.findCells(pairs, func(sid int64, sought, held loadstream.Pair) error {
		adds := func(a *loadstream.Annotation) bool { return slices.Contains(a.Metadata, sought) }
		if held != sought && slices.ContainsFunc(annotated[sid], adds) {
			return errCollision(held, sought)
		}
		return nil
	})
}
