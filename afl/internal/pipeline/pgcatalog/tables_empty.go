package pgcatalog

// This file has the tables for what arrayd lacks. Clients ask them about every table that they describe.
// They have the columns of PostgreSQL 15's, and no rows.

func init() {
	defineEmptyTable(systemNamespace, "pg_am", 2601, `oid:oid amname:name amhandler:regproc amtype:char`)
	defineEmptyTable(systemNamespace, "pg_auth_members", 1261, `roleid:oid member:oid grantor:oid admin_option:bool`)
	defineEmptyTable(systemNamespace, "pg_constraint", 2606, `
		oid:oid conname:name connamespace:oid contype:char condeferrable:bool condeferred:bool convalidated:bool conrelid:oid contypid:oid
		conindid:oid conparentid:oid confrelid:oid confupdtype:char confdeltype:char confmatchtype:char conislocal:bool coninhcount:int4
		connoinherit:bool conkey:text[] confkey:text[] conpfeqop:text[] conppeqop:text[] conffeqop:text[] confdelsetcols:text[]
		conexclop:text[] conbin:text`)
	defineEmptyTable(systemNamespace, "pg_depend", 2608, `
		classid:oid objid:oid objsubid:int4 refclassid:oid refobjid:oid refobjsubid:int4 deptype:char`)
	defineEmptyTable(systemNamespace, "pg_enum", 3501, `oid:oid enumtypid:oid enumsortorder:float4 enumlabel:name`)
	defineEmptyTable(systemNamespace, "pg_extension", 3079, `
		oid:oid extname:name extowner:oid extnamespace:oid extrelocatable:bool extversion:text extconfig:text[] extcondition:text[]`)
	defineEmptyTable(systemNamespace, "pg_foreign_server", 1417, `
		oid:oid srvname:name srvowner:oid srvfdw:oid srvtype:text srvversion:text srvacl:text[] srvoptions:text[]`)
	defineEmptyTable(systemNamespace, "pg_foreign_table", 3118, `ftrelid:oid ftserver:oid ftoptions:text[]`)
	defineEmptyTable(systemNamespace, "pg_index", 2610, `
		indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool indnullsnotdistinct:bool indisprimary:bool
		indisexclusion:bool indimmediate:bool indisclustered:bool indisvalid:bool indcheckxmin:bool indisready:bool indislive:bool
		indisreplident:bool indkey:text[] indcollation:text[] indclass:text[] indoption:text[] indexprs:text indpred:text`)
	defineEmptyTable(systemNamespace, "pg_indexes", 12043, `schemaname:name tablename:name indexname:name tablespace:name indexdef:text`)
	defineEmptyTable(systemNamespace, "pg_inherits", 2611, `inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool`)
	defineEmptyTable(systemNamespace, "pg_matviews", 12038, `
		schemaname:name matviewname:name matviewowner:name tablespace:name hasindexes:bool ispopulated:bool definition:text`)
	defineEmptyTable(systemNamespace, "pg_opclass", 2616, `
		oid:oid opcmethod:oid opcname:name opcnamespace:oid opcowner:oid opcfamily:oid opcintype:oid opcdefault:bool opckeytype:oid`)
	defineEmptyTable(systemNamespace, "pg_partitioned_table", 3350, `
		partrelid:oid partstrat:char partnatts:int2 partdefid:oid partattrs:text[] partclass:text[] partcollation:text[] partexprs:text`)
	defineEmptyTable(systemNamespace, "pg_policy", 3256, `
		oid:oid polname:name polrelid:oid polcmd:char polpermissive:bool polroles:text[] polqual:text polwithcheck:text`)
	defineEmptyTable(systemNamespace, "pg_proc", 1255, `
		oid:oid proname:name pronamespace:oid proowner:oid prolang:oid procost:float4 prorows:float4 provariadic:oid prosupport:regproc
		prokind:char prosecdef:bool proleakproof:bool proisstrict:bool proretset:bool provolatile:char proparallel:char pronargs:int2
		pronargdefaults:int2 prorettype:oid proargtypes:text[] proallargtypes:text[] proargmodes:text[] proargnames:text[]
		proargdefaults:text protrftypes:text[] prosrc:text probin:text prosqlbody:text proconfig:text[] proacl:text[]`)
	defineEmptyTable(systemNamespace, "pg_publication", 6104, `
		oid:oid pubname:name pubowner:oid puballtables:bool pubinsert:bool pubupdate:bool pubdelete:bool pubtruncate:bool pubviaroot:bool`)
	defineEmptyTable(systemNamespace, "pg_publication_namespace", 6237, `oid:oid pnpubid:oid pnnspid:oid`)
	defineEmptyTable(systemNamespace, "pg_publication_rel", 6106, `oid:oid prpubid:oid prrelid:oid prqual:text prattrs:text[]`)
	defineEmptyTable(systemNamespace, "pg_range", 3541, `
		rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid rngsubopc:oid rngcanonical:regproc rngsubdiff:regproc`)
	defineEmptyTable(systemNamespace, "pg_rewrite", 2618, `
		oid:oid rulename:name ev_class:oid ev_type:char ev_enabled:char is_instead:bool ev_qual:text ev_action:text`)
	defineEmptyTable(systemNamespace, "pg_sequence", 2224, `
		seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 seqmin:int8 seqcache:int8 seqcycle:bool`)
	defineEmptyTable(systemNamespace, "pg_shdescription", 2396, `objoid:oid classoid:oid description:text`)
	defineEmptyTable(systemNamespace, "pg_statistic_ext", 3381, `
		oid:oid stxrelid:oid stxname:name stxnamespace:oid stxowner:oid stxstattarget:int4 stxkeys:text[] stxkind:text[] stxexprs:text`)
	defineEmptyTable(systemNamespace, "pg_trigger", 2620, `
		oid:oid tgrelid:oid tgparentid:oid tgname:name tgfoid:oid tgtype:int2 tgenabled:char tgisinternal:bool tgconstrrelid:oid
		tgconstrindid:oid tgconstraint:oid tgdeferrable:bool tginitdeferred:bool tgnargs:int2 tgattr:text[] tgargs:text tgqual:text
		tgoldtable:name tgnewtable:name`)
	defineEmptyTable(informationNamespace, "constraint_column_usage", 13300, `
		table_catalog:name table_schema:name table_name:name column_name:name constraint_catalog:name constraint_schema:name
		constraint_name:name`)
	defineEmptyTable(informationNamespace, "key_column_usage", 13329, `
		constraint_catalog:name constraint_schema:name constraint_name:name table_catalog:name table_schema:name table_name:name
		column_name:name ordinal_position:int4 position_in_unique_constraint:int4`)
	defineEmptyTable(informationNamespace, "referential_constraints", 13339, `
		constraint_catalog:name constraint_schema:name constraint_name:name unique_constraint_catalog:name unique_constraint_schema:name
		unique_constraint_name:name match_option:text update_rule:text delete_rule:text`)
	defineEmptyTable(informationNamespace, "table_constraints", 13411, `
		constraint_catalog:name constraint_schema:name constraint_name:name table_catalog:name table_schema:name table_name:name
		constraint_type:text is_deferrable:text initially_deferred:text enforced:text nulls_distinct:text`)
}
