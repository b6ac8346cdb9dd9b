package views

import (
	"encoding/json"
	"slices"
	"strconv"

	"arrayd/afl/internal/costs"
	"arrayd/afl/internal/panes"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/runs"
	"arrayd/afl/internal/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
	"arrayd/internal/store"
)

// The records, which hold JSON. docs/format.md describes them.
const (
	catalogueKey = "views/catalogue"
	countersKey  = "views/counters"
	costsKey     = "views/costs"
)

func progressKey(o *object) string { return "views/progress/" + strconv.FormatInt(o.ID, 10) }

func producersKey(o *object) string { return "views/producer/" + strconv.FormatInt(o.ID, 10) + "/" }

// The kinds of object.
const (
	streamKind    = "stream"
	transformKind = "transform"
	viewKind      = "view"
)

// object is a definition. It never changes: alter makes another with the same ID.
type object struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Attrs is the attributes of a stream or a transform, or the columns that a view's output streams carry.
	Attrs []attribute `json:"attrs"`

	streamOptions
	viewOptions
	// Text is the expression of a view or a transform.
	Text string `json:"text,omitempty"`
	split

	// chain is the operands from the source up to the whole expression.
	chain []syntax.Node
}

type attribute struct {
	Name    string     `json:"name"`
	Type    array.Type `json:"type"`
	NotNull bool       `json:"not_null,omitempty"`
	Count   bool       `json:"count,omitempty"`
	Labels  string     `json:"labels,omitempty"`
}

func attributesOf(columns []plan.Column) []attribute {
	attrs := make([]attribute, len(columns))
	for i, c := range columns {
		attrs[i] = attribute{Name: c.Name, Type: c.Type, NotNull: !c.Nullable, Count: c.Count, Labels: c.Labels}
	}
	return attrs
}

func columnsOf(attrs []attribute) []plan.Column {
	columns := make([]plan.Column, len(attrs))
	for i, a := range attrs {
		columns[i] = plan.Column{Name: a.Name, Type: a.Type, Nullable: !a.NotNull, Count: a.Count, Labels: a.Labels}
	}
	return columns
}

func (o *object) attribute(name string) int {
	return slices.IndexFunc(o.Attrs, func(a attribute) bool { return a.Name == name })
}

// catalogue is all the definitions, oldest first, so each comes after those that it uses.
type catalogue struct {
	objects []*object
	byName  map[string]*object
	// users has the objects that use each array or object, and hasView marks the streams that any reads.
	users   map[string][]*object
	hasView map[source]bool
	// encoded is the record that it came from.
	encoded []byte
}

var noObjects = newCatalogue(nil)

func newCatalogue(objects []*object) *catalogue {
	c := &catalogue{objects: objects, byName: map[string]*object{}, users: map[string][]*object{}, hasView: map[source]bool{}}
	for _, o := range objects {
		c.byName[o.Name] = o
		c.hasView[o.Source] = c.hasView[o.Source] || o.Streamed
		for _, name := range o.Uses {
			c.users[name] = append(c.users[name], o)
		}
	}
	return c
}

// catalogueOf returns a snapshot's catalogue. The latest is kept parsed.
func (m *Manager) catalogueOf(snapshot *store.Snapshot) (*catalogue, error) {
	encoded, ok := snapshot.Record(catalogueKey)
	if !ok || len(encoded) == 0 {
		return noObjects, nil
	}
	if known := m.parsed.Load(); known != nil && &known.encoded[0] == &encoded[0] {
		return known, nil
	}
	var objects []*object
	if err := decode(snapshot, catalogueKey, &objects); err != nil {
		return noObjects, err
	}
	for _, o := range objects {
		if o.Kind != streamKind {
			tree, err := syntax.ParseExpression(o.Text)
			if err != nil {
				return noObjects, errDamaged(catalogueKey, err)
			}
			o.chain = descend(tree, o.Path)
		}
	}
	c := newCatalogue(objects)
	c.encoded = encoded
	m.parsed.Store(c)
	return c, nil
}

// decode reads a record, and leaves value as it is if there is none.
func decode(from runs.Catalogue, key string, value any) error {
	if encoded, ok := from.Record(key); ok {
		if err := json.Unmarshal(encoded, value); err != nil {
			return errDamaged(key, err)
		}
	}
	return nil
}

func encode(txn *store.Txn, key string, value any) error {
	encoded, err := json.Marshal(value)
	txn.SetRecord(key, encoded)
	return err
}

func errDamaged(key string, cause error) error {
	return sqlerr.New(sqlerr.Corrupt, "%w: the record %s: %w", store.ErrCorrupt, key, cause)
}

// counters is the highest ID that an object or a run has had, and the number of the latest step.
type counters struct {
	LastID int64 `json:"last_id"`
	Step   int64 `json:"step"`
}

// progress is all that steps change of an object.
type progress struct {
	Inactive bool  `json:"inactive,omitempty"`
	Clock    int64 `json:"clock"`
	// WallClock is that of changes(V) for a view over arrays, and of rejected(S).
	WallClock   int64 `json:"wall_clock"`
	RowsIn      int64 `json:"rows_in,omitempty"`
	RowsSkipped int64 `json:"rows_skipped,omitempty"`
	RowsLate    int64 `json:"rows_late,omitempty"`
	// Emitted is the next row_no of each output stream, and Listed the next value_no of a join in the head.
	Emitted map[string]int64 `json:"emitted,omitempty"`
	Listed  int64            `json:"listed,omitempty"`

	// Runs is a stream's retained rows, or the state of a view without a window.
	Runs []runs.Run `json:"runs,omitempty"`
	// Panes rise by their ends. Total is the running state of the incremental plan: the window at its end.
	Panes []pane `json:"panes,omitempty"`
	Total *pane  `json:"total,omitempty"`
	// Frozen is the cells of an inactive view whose tail reads what may change.
	Frozen *pane `json:"frozen,omitempty"`

	// Version is that of the source array which the state describes, unless it is Stale.
	Version int64 `json:"version,omitempty"`
	Stale   bool  `json:"stale,omitempty"`

	Plan  costs.Plan `json:"plan,omitempty"`
	Slide int64      `json:"slide,omitempty"`
	// Offsets is the next record of each partition of a Kafka topic.
	Offsets map[int32]int64 `json:"offsets,omitempty"`
}

func newProgress() *progress { return &progress{Clock: panes.NoClock, WallClock: panes.NoClock} }

type pane struct {
	End  int64      `json:"end"`
	Runs []runs.Run `json:"runs,omitempty"`
}

// allRuns returns the runs that p needs, by ID.
func (p *progress) allRuns() map[int64]runs.Run {
	all := map[int64]runs.Run{}
	add := func(in *pane) {
		if in != nil {
			for _, run := range in.Runs {
				all[run.ID] = run
			}
		}
	}
	add(&pane{Runs: p.Runs})
	add(p.Total)
	add(p.Frozen)
	for i := range p.Panes {
		add(&p.Panes[i])
	}
	return all
}
