// Package dataset is the server's side of a load: it turns a load stream into new samples
// of a dataset's two arrays.
//
// A load has two steps. First the whole stream is received into a spool, with no lock held,
// so that a slow client holds up nobody. Then one transaction numbers the samples and the
// chromosomes and writes the cells, checking each batch as it is read back. Only an index
// of the spool is kept in memory.
package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/genome/region"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Mode says what becomes of a dataset that exists.
type Mode uint8

// The modes. All but Update create a dataset that does not exist.
const (
	Create Mode = iota
	Append
	Replace
	Update
)

// keeps reports whether the mode keeps the samples that the load does not have.
func (m Mode) keeps() bool { return m == Append || m == Update }

// Outcome is what a load did.
type Outcome struct {
	Regions int64
	// Written is the new versions, as DS_RD@3.
	Written []string
}

// load is one attempt to commit an upload.
type load struct {
	*upload
	Outcome
	txn               *store.Txn
	mode              Mode
	regions, metadata string
	// chromosomeNumbers has the coordinate of each of the upload's chromosomes.
	chromosomeNumbers []int64
	// firstSpelling is the earliest of the database's chromosomes that could be spelt another way, or "".
	firstSpelling string
	// removedVersions is set once the load has replaced an array of another schema, with all its versions.
	removedVersions bool
}

// Load reads a load stream to its end and commits it to the named dataset, unless notices
// refuses a doubt.
func Load(run *exec.Run, db store.Database, name string, mode Mode, stream io.Reader, notices *notice.Log) (Outcome, error) {
	if err := checkMode(db, name, mode); err != nil { // before the client has sent everything
		return Outcome{}, err
	}
	u, err := receive(run, stream)
	if err != nil {
		return Outcome{}, err
	}
	u.notices = notices
	if len(u.annotations) > 0 && !mode.keeps() {
		return Outcome{}, loadstream.Invalid("metadata for earlier samples can only be appended or updated")
	}
	// Most loads bring no new chromosome, and need not wait for loads into other datasets.
	outcome, err := u.commit(db, name, mode, false)
	if errors.Is(err, errNewChromosomes) {
		return u.commit(db, name, mode, true)
	}
	return outcome, err
}

func checkMode(db store.Database, name string, mode Mode) error {
	snapshot := db.Snapshot()
	defer snapshot.Release()
	return checkUnused(snapshot, name, mode)
}

func checkUnused(snapshot *store.Snapshot, name string, mode Mode) error {
	for _, taken := range []string{region.RegionsOf(name), region.MetadataOf(name)} {
		switch _, exists := snapshot.Table(taken); {
		case exists && mode == Create:
			return sqlerr.New(sqlerr.ArrayExists, "dataset %s already exists: there is an array %s", name, taken).
				WithHint("Load with --append to add to it, with --update to replace some samples, or with --replace.")
		case !exists && mode == Update:
			return sqlerr.New(sqlerr.NoSuchArray, "there is no dataset %s to update: there is no array %s", name, taken)
		}
	}
	return nil
}

func (u *upload) commit(db store.Database, name string, mode Mode, lockChromosomes bool) (Outcome, error) {
	l := &load{upload: u, mode: mode, regions: region.RegionsOf(name), metadata: region.MetadataOf(name)}
	locks := []string{l.regions, l.metadata}
	if lockChromosomes {
		locks = append(locks, array.Chromosomes)
	}
	err := db.Update(u.run.Context(), locks, func(txn *store.Txn) error {
		l.txn = txn
		if err := cmp.Or(checkUnused(txn.Snapshot(), name, mode), l.checkShapes()); err != nil {
			return err
		}
		var err error
		if len(u.samples) == 0 && mode.keeps() {
			err = l.onlyAnnotate()
		} else {
			err = l.addSamples(name, lockChromosomes)
		}
		return cmp.Or(u.notices.Err(), err)
	})
	return l.Outcome, err
}

func (l *load) onlyAnnotate() error {
	if _, exists := l.txn.Snapshot().Table(l.metadata); !exists {
		return sqlerr.New(sqlerr.NoSuchArray, "there is no array %s to add metadata to", l.metadata)
	}
	return l.writeMetadata()
}

func (l *load) addSamples(name string, mayAddChromosomes bool) error {
	DoubtName(l.txn.Snapshot(), name, l.notices)
	err := l.numberChromosomes(mayAddChromosomes)
	if err != nil {
		return err
	}
	highest, err := l.assignSids(name)
	if err != nil {
		return err
	}
	dropped, err := l.droppedSamples()
	if err != nil {
		return err
	}
	if err := l.writeMetadata(); err != nil {
		return err
	}
	if err := l.deleteReplacedRegions(); err != nil {
		return err
	}
	if err := l.writeRegions(); err != nil {
		return err
	}
	l.doubtDropped(name, dropped)
	SetHighestSid(l.txn, name, highest)
	return nil
}

// assignSids gives each sample its sid, and returns the highest that the dataset has then used.
func (l *load) assignSids(name string) (highest int64, err error) {
	if l.mode.keeps() {
		if highest, err = HighestSid(l.txn.Snapshot(), name); err != nil {
			return 0, err
		}
	}
	if highest > array.MaxCoordinate-int64(len(l.samples)) {
		return 0, sqlerr.New(sqlerr.OutOfBounds, "dataset %s has used the sid %d, so too few are left", name, highest)
	}
	if l.mode == Update {
		if err := l.matchSamples(); err != nil {
			return 0, err
		}
		if err := l.doubtKeptCells(name); err != nil {
			return 0, err
		}
	}
	for i := range l.samples {
		if !l.samples[i].replaces {
			highest++
			l.samples[i].sid = highest
		}
	}
	if l.mode == Update {
		l.orderSamplesBySid()
	}
	return highest, nil
}

// kept returns the array of a name if the load adds to it, or nil.
func (l *load) kept(name string) *store.Table {
	if table, exists := l.txn.Snapshot().Table(name); exists && l.mode.keeps() {
		return table
	}
	return nil
}

// write starts a version of an array. One that is not kept gets the given schema, and loses
// its earlier versions only if they had another.
func (l *load) write(name string, schema array.Schema) (*store.Writer, error) {
	table, exists := l.txn.Snapshot().Table(name)
	if exists && l.mode == Replace && (table.Temp || table.Schema.String() != schema.String()) {
		if err := l.txn.Remove(name); err != nil {
			return nil, err
		}
		exists, l.removedVersions = false, true
	}
	if !exists {
		if err := l.txn.Create(name, schema, false); err != nil {
			return nil, err
		}
	}
	mode := store.Replace
	if l.mode.keeps() {
		mode = store.Overwrite
	}
	writer, err := l.txn.Write(name, mode)
	if err == nil {
		l.Written = append(l.Written, fmt.Sprintf("%s@%d", name, writer.Version()))
	}
	return writer, err
}
