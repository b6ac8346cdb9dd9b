// Package catalogue holds what is stored about streams, transforms and views, which it calls objects:
// their definitions, and the progress that steps make in each.
//
// Both are records of the store, in JSON, as docs/format.md describes. So one snapshot pins views and
// arrays together, and one commit changes them together. A [Catalogue] and its objects never change and
// are shared by all goroutines. A [Snapshot] belongs to one, and has its own copy of any [Progress] it reads.
package catalogue

import (
	"sync"
	"sync/atomic"

	"arrayd/internal/storage/store"
)

// Catalogue is all the definitions, oldest first, so each comes after those that it uses.
type Catalogue struct {
	Objects []*Object
	ByName  map[string]*Object
	// Users lists, under the name of each array or object, the objects that use it.
	Users map[string][]*Object
	// IsRead marks the streams that some view or transform reads.
	IsRead map[Ref]bool
	// encoded is the record that the catalogue was parsed from. Its address tells [Cache] whether the record has changed.
	encoded []byte
}

var noObjects = newCatalogue(nil)

func newCatalogue(objects []*Object) *Catalogue {
	c := &Catalogue{Objects: objects, ByName: map[string]*Object{}, Users: map[string][]*Object{}, IsRead: map[Ref]bool{}}
	for _, o := range objects {
		c.ByName[o.Name] = o
		c.IsRead[o.Source] = c.IsRead[o.Source] || o.Streamed
		for _, name := range o.Uses {
			c.Users[name] = append(c.Users[name], o)
		}
	}
	return c
}

// Downstream returns the given names, and those of all objects that depend on them, however indirectly.
func (c *Catalogue) Downstream(names ...string) map[string]bool {
	found := map[string]bool{}
	var visit func(string)
	visit = func(name string) {
		if !found[name] {
			found[name] = true
			for _, user := range c.Users[name] {
				visit(user.Name)
			}
		}
	}
	for _, name := range names {
		visit(name)
	}
	return found
}

// Cache keeps the records that were last read in parsed form, since every statement and every step
// reads them. The zero Cache is ready for use, and its methods may be called concurrently.
type Cache struct {
	parsed atomic.Pointer[Catalogue]
	// pages maps the ID of a view to its pages of panes, as a map[int64]parsedPage.
	pages sync.Map
}

// Forget frees what is kept for an object that has been dropped.
func (c *Cache) Forget(o *Object) { c.pages.Delete(o.ID) }

// Catalogue returns a snapshot's catalogue. The latest is kept parsed.
func (c *Cache) Catalogue(snapshot *store.Snapshot) (*Catalogue, error) {
	encoded, ok := snapshot.Record(DefinitionsKey)
	if !ok || len(encoded) == 0 {
		return noObjects, nil
	}
	if known := c.parsed.Load(); known != nil && &known.encoded[0] == &encoded[0] {
		return known, nil
	}
	objects, err := decodeCatalogue(snapshot)
	if err != nil {
		return noObjects, err
	}
	for _, o := range objects {
		if err := o.parse(); err != nil {
			return noObjects, ErrDamaged(DefinitionsKey, err)
		}
	}
	parsed := newCatalogue(objects)
	parsed.encoded = encoded
	c.parsed.Store(parsed)
	return parsed, nil
}
