package pgcatalog

import "arrayd/internal/connection"

// This file has the tables of pg_catalog that describe the database as a whole, and the session.

func init() {
	defineTable(systemNamespace, "pg_database", 1262, oneRow, `
		oid:oid=5 datname:name=arrayd datdba:oid=10 encoding:int4=6 datlocprovider:char=c datistemplate:bool=f datallowconn:bool=t
		datconnlimit:int4=-1 datfrozenxid:oid=0 datminmxid:oid=0 dattablespace:oid=1663 datcollate:text=C datctype:text=C
		daticulocale:text datcollversion:text datacl:text[]`, nil)

	defineTable(systemNamespace, "pg_tablespace", 1213, oneRow, `oid:oid=1663 spcname:name=pg_default spcowner:oid=10 spcacl:text[] spcoptions:text[]`, nil)

	defineTable(systemNamespace, "pg_collation", 3456, oneRow, `
		oid:oid=100 collname:name=default collnamespace:oid=11 collowner:oid=10 collprovider:char=d collisdeterministic:bool=t
		collencoding:int4=-1 collcollate:text collctype:text colliculocale:text collversion:text`, nil)

	defineTable(systemNamespace, "pg_namespace", 2615, allNamespaces, `oid:oid nspname:name nspowner:oid=10 nspacl:text[]`,
		getters[*namespace]{
			"oid":     func(n *namespace) any { return n.oid },
			"nspname": func(n *namespace) any { return n.name },
		})

	defineTable(systemNamespace, "pg_type", 1247, func(*Catalogue) []*dataType { return dataTypes }, `
		oid:oid typname:name typnamespace:oid=11 typowner:oid=10 typlen:int2 typbyval:bool typtype:char=b typcategory:char
		typispreferred:bool=f typisdefined:bool=t typdelim:char=, typrelid:oid=0 typsubscript:regproc=0 typelem:oid typarray:oid
		typinput:regproc typoutput:regproc typreceive:regproc typsend:regproc typmodin:regproc=0 typmodout:regproc=0 typanalyze:regproc=0
		typalign:char=c typstorage:char=p typnotnull:bool=f typbasetype:oid=0 typtypmod:int4=-1 typndims:int4=0 typcollation:oid
		typdefaultbin:text typdefault:text typacl:text[]`,
		getters[*dataType]{
			"oid":          func(t *dataType) any { return t.oid },
			"typname":      func(t *dataType) any { return t.name },
			"typlen":       func(t *dataType) any { return t.size },
			"typbyval":     func(t *dataType) any { return t.size > 0 },
			"typcategory":  func(t *dataType) any { return t.category },
			"typelem":      func(t *dataType) any { return t.element },
			"typarray":     func(t *dataType) any { return t.array },
			"typinput":     func(t *dataType) any { return t.routine("in") },
			"typoutput":    func(t *dataType) any { return t.routine("out") },
			"typreceive":   func(t *dataType) any { return t.routine("recv") },
			"typsend":      func(t *dataType) any { return t.routine("send") },
			"typcollation": func(t *dataType) any { return t.collation() },
		})

	roleOID, roleName := func(r role) any { return r.oid }, func(r role) any { return r.name }
	defineTable(systemNamespace, "pg_roles", 12000, (*Catalogue).roles, `
		rolname:name rolsuper:bool=f rolinherit:bool=t rolcreaterole:bool=f rolcreatedb:bool=f rolcanlogin:bool=t rolreplication:bool=f
		rolconnlimit:int4=-1 rolpassword:text rolvaliduntil:timestamptz rolbypassrls:bool=f rolconfig:text[] oid:oid`,
		getters[role]{"rolname": roleName, "oid": roleOID})

	defineTable(systemNamespace, "pg_user", 12014, (*Catalogue).roles, `
		usename:name usesysid:oid usecreatedb:bool=f usesuper:bool=f userepl:bool=f usebypassrls:bool=f passwd:text valuntil:timestamptz
		useconfig:text[]`,
		getters[role]{"usename": roleName, "usesysid": roleOID})

	defineTable(systemNamespace, "pg_settings", 12104, func(c *Catalogue) []connection.Setting { return c.connection.Settings }, `
		name:text setting:text unit:text category:text short_desc:text extra_desc:text context:text vartype:text source:text min_val:text
		max_val:text enumvals:text[] boot_val:text reset_val:text sourcefile:text sourceline:int4 pending_restart:bool=f`,
		getters[connection.Setting]{
			"name":    func(s connection.Setting) any { return s.Name },
			"setting": func(s connection.Setting) any { return s.Value },
		})
}

func allNamespaces(*Catalogue) []*namespace { return namespaces }
