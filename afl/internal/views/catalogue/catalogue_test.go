package catalogue

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// fixture is a database that has a stream S, and a view V of it whose panes last 1 ms.
type fixture struct {
	t     *testing.T
	db    *store.DB
	cache Cache
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(t.TempDir(), store.Options{FS: vfs.NewMem()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	f := &fixture{t: t, db: db}
	f.change(func(txn *store.Txn, _, draft *Snapshot) error {
		return draft.Redefine(txn, []*Object{
			{ID: 1, Name: "S", Kind: Stream, Attrs: []Attribute{IntAttribute("v")}},
			{
				ID: 2, Name: "V", Kind: View, Text: "op_sum(filter(S, v > 0), v)", ViewOptions: ViewOptions{Geometry: panes.Geometry{Range: 500, Slide: 1}},
				Split: Split{Source: Ref{Name: "S"}, Streamed: true, Path: []int{0, 0}, Head: 1, Core: true, Uses: []string{"S"}},
			},
		})
	})
	return f
}

func (f *fixture) change(edit func(txn *store.Txn, before, draft *Snapshot) error) {
	f.t.Helper()
	err := f.db.Update(f.t.Context(), nil, func(txn *store.Txn) error {
		before := f.cache.At(txn.Snapshot())
		return edit(txn, before, before.Draft(txn))
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) latest() *Snapshot {
	arrays := f.db.Snapshot()
	f.t.Cleanup(arrays.Release)
	return f.cache.At(arrays)
}

// setPanes stores V's panes, and returns the IDs of the runs that this leaves unneeded.
func (f *fixture) setPanes(list ...Pane) []int64 {
	unneeded := map[int64]bool{}
	f.change(func(txn *store.Txn, before, draft *Snapshot) error {
		p, err := draft.Progress(draft.ByName["V"])
		p.Panes = list
		return errors.Join(err, draft.SaveProgress(txn, before, draft.ByName["V"], unneeded))
	})
	return slices.Sorted(maps.Keys(unneeded))
}

func pane(end, run int64) Pane { return Pane{End: end, Runs: []runs.Descriptor{{ID: run, Rows: 1}}} }

func TestDefinitionsComeBackParsedOnce(t *testing.T) {
	f := newFixture(t)
	s := f.latest()
	v := s.ByName["V"]
	if len(v.Levels) != 3 || v.Levels[0].String() != "S" || v.StoredLevel() != 2 || v.HasTail() {
		t.Errorf("V has the levels %v, and stores level %d", v.Levels, v.StoredLevel())
	}
	if !slices.Equal(s.Users["S"], []*Object{v}) || !s.IsRead[Ref{Name: "S"}] || s.IsRead[Ref{Output: Changes, Name: "V"}] {
		t.Errorf("the users are %v, and the streams that are read %v", s.Users, s.IsRead)
	}
	f.setPanes(pane(1, 10))
	if f.latest().Catalogue != s.Catalogue {
		t.Error("a change of progress had the definitions parsed again")
	}
}

func TestPanesAreStoredInPages(t *testing.T) {
	f := newFixture(t)
	all := []Pane{pane(-1, 10), pane(0, 11), pane(63, 12), pane(200, 13)}
	f.setPanes(all...)
	old := f.latest()
	if unneeded := f.setPanes(pane(63, 12), pane(200, 13)); !slices.Equal(unneeded, []int64{10, 11}) {
		t.Errorf("the runs %v are unneeded; want 10 and 11", unneeded)
	}

	s := f.latest()
	v := s.ByName["V"]
	p, err := s.Progress(v)
	if err != nil || !reflect.DeepEqual(p.Panes, all[2:]) || !slices.Equal(p.Pages, []int64{0, 3}) {
		t.Errorf("got %+v, %v", p, err)
	}
	if _, kept := s.Arrays.Record(pageKey(v, -1)); kept {
		t.Error("an empty page was kept")
	}
	if p, err = old.Progress(v); err != nil || !reflect.DeepEqual(p.Panes, all) {
		t.Errorf("the earlier snapshot now has %+v, %v", p, err)
	}
	if got := p.PanesIn(-1, 63); !reflect.DeepEqual(got, all[1:3]) {
		t.Errorf("(-1, 63] has the panes %v", got)
	}
}

func TestAnObjectIsNotMistakenForItsNamesake(t *testing.T) {
	f := newFixture(t)
	old := f.latest().ByName["S"]
	f.change(func(txn *store.Txn, _, draft *Snapshot) error {
		return draft.Redefine(txn, []*Object{{ID: 3, Name: "S", Kind: Stream}})
	})
	if _, err := f.latest().Current(old); sqlerr.Code(err) != sqlerr.NoSuchArray {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableProgressIsReportedEveryTime(t *testing.T) {
	f := newFixture(t)
	v := f.latest().ByName["V"]
	f.change(func(txn *store.Txn, _, _ *Snapshot) error {
		txn.SetRecord(progressKey(v), []byte(`{"clock":`))
		return nil
	})
	s := f.latest()
	for call := range 2 {
		if _, err := s.Progress(v); !errors.Is(err, store.ErrCorrupt) {
			t.Errorf("call %d: got %v", call+1, err)
		}
	}
}

func TestUnreadableDefinitionsAreReported(t *testing.T) {
	for record, code := range map[string]string{
		`{"format":1,"objects":[`:                                   sqlerr.Corrupt,
		`{"format":1,"objects":[{"kind":"view","text":"op_sum("}]}`: sqlerr.Corrupt,
		`{"format":99,"objects":"anything"}`:                        sqlerr.Unsupported,
	} {
		f := newFixture(t)
		f.change(func(txn *store.Txn, _, _ *Snapshot) error {
			txn.SetRecord(DefinitionsKey, []byte(record))
			return nil
		})
		_, err := f.latest().LookUp(SyntaxOf("S"), Stream)
		if sqlerr.Code(err) != code || errors.Is(err, store.ErrCorrupt) != (code == sqlerr.Corrupt) {
			t.Errorf("%s: got %v", record, err)
		}
	}
}
