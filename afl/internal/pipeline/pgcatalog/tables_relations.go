package pgcatalog

import "slices"

// This file has the tables of pg_catalog that describe relations and their columns.

// classOID is the OID of pg_class.
const classOID = 1259

func init() {
	defineTable(systemNamespace, "pg_class", classOID, func(c *Catalogue) []*Relation { return c.relations }, `
		oid:oid relname:name relnamespace:oid reltype:oid=0 reloftype:oid=0 relowner:oid=10 relam:oid=0 relfilenode:oid=0
		reltablespace:oid=0 relpages:int4=0 reltuples:float4 relallvisible:int4=0 reltoastrelid:oid=0 relhasindex:bool=f
		relisshared:bool=f relpersistence:char relkind:char relnatts:int2 relchecks:int2=0 relhasrules:bool=f relhastriggers:bool=f
		relhassubclass:bool=f relrowsecurity:bool=f relforcerowsecurity:bool=f relispopulated:bool=t relreplident:char=d
		relispartition:bool=f relrewrite:oid=0 relfrozenxid:oid=0 relminmxid:oid=0 relacl:text[] reloptions:text[] relpartbound:text`,
		getters[*Relation]{
			"oid":          func(r *Relation) any { return r.oid },
			"relname":      func(r *Relation) any { return r.name },
			"relnamespace": func(r *Relation) any { return r.namespace.oid },
			"relkind":      func(r *Relation) any { return choose(r.isView(), "v", "r") },
			"relnatts":     func(r *Relation) any { return r.columnCount() },
			// A temporary array is seen by all sessions and emptied by a restart, like an unlogged table.
			"relpersistence": func(r *Relation) any { return choose(r.stored != nil && r.stored.Temp, "u", "p") },
			"reltuples": func(r *Relation) any {
				if r.stored == nil {
					return -1.0 // PostgreSQL's mark for an unknown number
				}
				return float64(float32(r.cells().Count()))
			},
		})

	defineTable(systemNamespace, "pg_attribute", 1249, (*Catalogue).attributes, `
		attrelid:oid attname:name atttypid:oid attstattarget:int4=-1 attlen:int2 attnum:int2 attndims:int4=0 attcacheoff:int4=-1
		atttypmod:int4=-1 attbyval:bool attalign:char=c attstorage:char=p attcompression:char= attnotnull:bool atthasdef:bool
		atthasmissing:bool=f attidentity:char= attgenerated:char= attisdropped:bool=f attislocal:bool=t attinhcount:int4=0
		attcollation:oid attacl:text[] attoptions:text[] attfdwoptions:text[] attmissingval:text[]`,
		getters[attribute]{
			"attrelid":     func(a attribute) any { return a.oid },
			"attname":      func(a attribute) any { return a.declared().Name },
			"atttypid":     func(a attribute) any { return a.sentAs().oid },
			"attlen":       func(a attribute) any { return a.sentAs().size },
			"attnum":       func(a attribute) any { return a.number },
			"attbyval":     func(a attribute) any { return a.sentAs().size > 0 },
			"attnotnull":   func(a attribute) any { return a.declared().NotNull },
			"atthasdef":    func(a attribute) any { return a.defaultText() != nil },
			"attcollation": func(a attribute) any { return a.sentAs().collation() },
		})

	withDefaults := func(c *Catalogue) []attribute {
		return slices.DeleteFunc(c.attributes(), func(a attribute) bool { return a.defaultText() == nil })
	}
	defineTable(systemNamespace, "pg_attrdef", 2604, withDefaults, `oid:oid=0 adrelid:oid adnum:int2 adbin:text`,
		getters[attribute]{
			"adrelid": func(a attribute) any { return a.oid },
			"adnum":   func(a attribute) any { return a.number },
			"adbin":   attribute.defaultText,
		})

	defineTable(systemNamespace, "pg_description", 2609, (*Catalogue).described, `objoid:oid classoid:oid objsubid:int4 description:text`,
		getters[attribute]{
			"objoid":      func(a attribute) any { return a.oid },
			"classoid":    func(attribute) any { return classOID },
			"objsubid":    func(a attribute) any { return a.number },
			"description": func(a attribute) any { return describe(a.Relation, int64(a.number)) },
		})

	defineTable(systemNamespace, "pg_tables", 12033, func(c *Catalogue) []*Relation { return c.relationsThatAreViews(false) }, `
		schemaname:name tablename:name tableowner:name=arrayd tablespace:name hasindexes:bool=f hasrules:bool=f hastriggers:bool=f
		rowsecurity:bool=f`,
		getters[*Relation]{"schemaname": schemaName, "tablename": relationName})

	defineTable(systemNamespace, "pg_views", 12028, (*Catalogue).views, `schemaname:name viewname:name viewowner:name=arrayd definition:text`,
		getters[*Relation]{"schemaname": schemaName, "viewname": relationName, "definition": viewDefinition})
}

func schemaName(r *Relation) any     { return r.namespace.name }
func relationName(r *Relation) any   { return r.name }
func viewDefinition(r *Relation) any { return choose[any](r.isView(), r.definition, nil) }

func (c *Catalogue) views() []*Relation { return c.relationsThatAreViews(true) }

func (c *Catalogue) relationsThatAreViews(wanted bool) []*Relation {
	return slices.DeleteFunc(slices.Clone(c.relations), func(r *Relation) bool { return r.isView() != wanted })
}

// described returns all that has a description. The number 0 stands for a relation itself.
func (c *Catalogue) described() (all []attribute) {
	for _, r := range c.relations {
		for number := 0; r.kind != "" && number <= r.columnCount(); number++ {
			all = append(all, attribute{r, number})
		}
	}
	return all
}

// describe returns the description of a relation's column or, for the number 0, of the relation. It is nil if there is none.
func describe(r *Relation, number int64) any {
	switch {
	case number < 0 || number > int64(r.columnCount()):
		return nil
	case number == 0:
		return r.description()
	}
	return attribute{r, int(number)}.description()
}
