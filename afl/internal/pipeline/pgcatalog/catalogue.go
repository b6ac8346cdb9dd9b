// Package pgcatalog presents a database as PostgreSQL's catalogue: the tables of pg_catalog and
// information_schema, and the functions that clients call on them.
//
// Nothing is stored. A [Table] computes its rows, and a [Function] its values, from the [Catalogue] of one
// statement, so all that a statement reads describes one commit. The engine reaches them through the operator
// pg_table and the function pg_call. For example,
//
//	SELECT relname FROM pg_class WHERE pg_table_is_visible(oid)
//
// runs as
//
//	columns(filter(pg_table('pg_catalog.pg_class'), pg_call('pg_table_is_visible', oid)), relname)
//
// Arrays and streams appear as tables of the schema public, and views and transforms as views. The tables for what
// arrayd lacks, such as indexes and constraints, have PostgreSQL's columns and no rows.
package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"arrayd/array"
	"arrayd/internal/connection"
	"arrayd/internal/storage/store"
)

// The objects of which there is one. The numbers are PostgreSQL's.
const (
	// databaseName is the name that the database gives for itself. It answers to any.
	databaseName = "arrayd"
	// ownerName owns everything, since rights go by role and not by array.
	ownerName = "arrayd"
	ownerOID  = 10
	// firstUserOID is the least number that PostgreSQL gives to what a user makes. Here it is the session's user.
	firstUserOID = 16384
	// defaultCollation is the collation of all text.
	defaultCollation = 100
)

// namespace is what SQL calls a schema.
type namespace struct {
	oid  int64
	name string
}

var (
	systemNamespace      = &namespace{11, "pg_catalog"}
	publicNamespace      = &namespace{2200, "public"}
	informationNamespace = &namespace{13000, "information_schema"}
	namespaces           = []*namespace{systemNamespace, publicNamespace, informationNamespace}
)

// Source is what a catalogue is made from. Each function is called once at most, and only if the statement needs it.
type Source struct {
	User     string
	ReadOnly bool
	// Connection describes the client's connection.
	Connection func() connection.Info
	// Relations returns the snapshot's arrays, streams, transforms and views.
	Relations func() ([]*Relation, error)
}

// Catalogue is the catalogue as one statement sees it. [Table.Open] and [Function.Open] load what they need of it while
// the statement is bound. After that, workers share it.
type Catalogue struct {
	source Source

	connect    sync.Once
	connection connection.Info

	list      sync.Once
	listError error
	// relations has the system's tables first, and is in the order of the OIDs.
	relations []*Relation
	// byFoldedName has the relations under their names in lower case.
	byFoldedName map[string][]*Relation

	// listed has the [Rows] of each [Table] that has been opened, since a statement is bound many times over.
	listed        sync.Map
	latestPattern atomic.Pointer[namePattern]
}

// New returns a catalogue, without reading anything yet.
func New(source Source) *Catalogue { return &Catalogue{source: source} }

// load reads the connection and, if asked to, the relations, of which there may be very many.
func (c *Catalogue) load(withRelations bool) error {
	c.connect.Do(func() { c.connection = c.source.Connection() })
	if !withRelations {
		return nil
	}
	c.list.Do(func() {
		var own []*Relation
		own, c.listError = c.source.Relations()
		c.relations = slices.Concat(systemRelations(), own)
		slices.SortFunc(c.relations, func(a, b *Relation) int { return cmp.Compare(a.oid, b.oid) })
		c.byFoldedName = make(map[string][]*Relation, len(c.relations))
		for _, r := range c.relations {
			folded := strings.ToLower(r.name)
			c.byFoldedName[folded] = append(c.byFoldedName[folded], r)
		}
	})
	return c.listError
}

// relation returns the relation with an OID, or nil.
func (c *Catalogue) relation(oid int64) *Relation {
	at, ok := slices.BinarySearchFunc(c.relations, oid, func(r *Relation, oid int64) int { return cmp.Compare(r.oid, oid) })
	if !ok {
		return nil
	}
	return c.relations[at]
}

// Relation is something that has rows: an array, a stream, a transform, a view, or a table of the catalogue itself.
type Relation struct {
	oid       int64
	namespace *namespace
	name      string
	// kind is arrayd's word for it, or "" for a table of the catalogue.
	kind   string
	schema array.Schema
	// definition is the AFL of a view or a transform.
	definition string
	// stored is nil unless it is an array.
	stored *store.Table
}

// Array describes a stored array. Arrays and the objects of [Derived] are numbered apart, so they take turns at the OIDs.
func Array(table *store.Table) *Relation {
	return &Relation{
		oid: firstUserOID + 2*table.ID + 2, namespace: publicNamespace, name: table.Name, kind: "array", schema: table.Schema, stored: table,
	}
}

// Derived describes a "stream", a "transform" or a "view". A stream has no definition.
func Derived(id int64, kind, name string, schema array.Schema, definition string) *Relation {
	return &Relation{oid: firstUserOID + 2*id + 1, namespace: publicNamespace, name: name, kind: kind, schema: schema, definition: definition}
}

func (r *Relation) isView() bool { return r.definition != "" }

// isVisible reports whether the relation's name needs no schema before it.
func (r *Relation) isVisible() bool { return r.namespace != informationNamespace }

// description stands for the comment that PostgreSQL keeps. It is nil for a table of the catalogue.
func (r *Relation) description() any {
	if r.kind == "" {
		return nil
	}
	return r.kind + " " + r.schema.String()
}

// cells returns the latest version of an array, or nil for any other relation.
func (r *Relation) cells() *store.Cells {
	if r.stored == nil {
		return nil
	}
	cells, _ := r.stored.At(0) // there is always a latest version, if only an empty one
	return cells
}

// bytes returns the stored size of an array's latest version.
func (r *Relation) bytes() (total int64) {
	if cells := r.cells(); cells != nil {
		for _, summary := range cells.Summary() {
			for _, bytes := range summary.Bytes {
				total += bytes
			}
		}
	}
	return total
}

// shownDims returns the dimensions that are columns. A dataframe hides its own.
func (r *Relation) shownDims() []array.Dimension {
	if r.schema.Dataframe {
		return nil
	}
	return r.schema.Dims
}

func (r *Relation) columnCount() int { return len(r.shownDims()) + len(r.schema.Attrs) }

// attribute is PostgreSQL's word for a column of a relation, whether that is a dimension or an attribute to AFL.
type attribute struct {
	*Relation
	// number counts from 1.
	number int
}

func (c *Catalogue) attributes() (all []attribute) {
	for _, r := range c.relations {
		for i := range r.columnCount() {
			all = append(all, attribute{r, i + 1})
		}
	}
	return all
}

// declared returns the column's declaration. A dimension is never null.
func (a attribute) declared() array.Attribute {
	dims := a.shownDims()
	if a.number > len(dims) {
		return a.schema.Attrs[a.number-1-len(dims)]
	}
	dim := dims[a.number-1]
	return array.Attribute{Name: dim.Name, Type: dim.ShownType(), NotNull: true, Labels: dim.Labels}
}

// sentAs returns the type in which clients get the column.
func (a attribute) sentAs() *dataType {
	declared := a.declared()
	if declared.Labels != "" {
		return typeOf(array.String)
	}
	return typeOf(declared.Type)
}

// defaultText returns the column's default as a constant, or nil.
func (a attribute) defaultText() any {
	if value := a.declared().Default; value.Type != 0 && value.Null == 0 {
		return value.String()
	}
	return nil
}

// description says what the column is to AFL, which PostgreSQL's type does not.
func (a attribute) description() any {
	if a.kind == "" {
		return nil
	}
	declared := a.declared()
	text := declared.Type.String()
	if dims := a.shownDims(); a.number <= len(dims) {
		dim, high := dims[a.number-1], "*"
		if dim.High != array.MaxCoordinate {
			high = strconv.FormatInt(dim.High, 10)
		}
		text += " dimension " + strconv.FormatInt(dim.Low, 10) + ":" + high
	}
	if declared.Labels != "" {
		text += " labels " + declared.Labels
	}
	return text
}

// role is a row of pg_roles. Only an admin may list the accounts, so the rows are just the owner and the session's user.
type role struct {
	oid  int64
	name string
}

func (c *Catalogue) roles() []role {
	if c.user() == ownerName {
		return []role{{ownerOID, ownerName}}
	}
	return []role{{ownerOID, ownerName}, {firstUserOID, c.user()}}
}

// user returns the session's user. A program that embeds the engine may name none.
func (c *Catalogue) user() string { return cmp.Or(c.source.User, ownerName) }

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
