package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestRegclassFindsNamesAsFromDoes(t *testing.T) {
	script(t, `
		create array a <v:double>[i=0:9] => CREATE ARRAY
		create array A <v:double>[i=0:9] => CREATE ARRAY
		select 'a'::regclass, '"A"'::regclass => a|"A"
		select count(*) from A => 42702
		select 'A'::regclass => 42702`)
}

func TestCatalogueTables(t *testing.T) {
	script(t, `
		create array Peaks <v:double, n:int32 not null default 7>[i=0:9] => CREATE ARRAY
		create stream S <k:int64> => CREATE STREAM
		create continuous view V as aggregate(Peaks, count(*) as cells) => CREATE CONTINUOUS VIEW
		select relname, relkind, relnatts from pg_class where relnamespace = 'public'::regnamespace order by 1 => Peaks|r|3; S|r|3; V|v|2
		select table_name, table_type from information_schema.tables where table_schema = current_schema order by 1 => Peaks|BASE TABLE; S|BASE TABLE; V|VIEW
		select column_name, data_type, is_nullable, column_default from information_schema.columns where table_name = 'Peaks' => i|bigint|NO|NULL; v|double precision|YES|NULL; n|integer|NO|7
		select atttypid::regtype from pg_attribute where attrelid = 'v'::regclass and attname = 'cells' => bigint
		select definition from pg_views => aggregate(Peaks, count(*) as cells)
		select col_description('peaks'::regclass, 1), col_description('peaks'::regclass, 4) => int64 dimension 0:9|NULL
		select 'peaks'::regclass, 'public."Peaks"'::regclass::text, to_regclass('"peaks"'), 'pg_class'::regclass::oid => "Peaks"|"Peaks"|NULL|1259
		select 'nothing'::regclass => 42P01
		select typreceive from pg_type where typname = 'int4' and typreceive <> 0 and typreceive::text <> 'array_recv' => int4recv
		select setting from pg_settings where name = 'TimeZone' => UTC
		select current_setting('server_version_num')::int / 100, current_setting('nothing', true) => 1500|NULL
		select current_user, current_database(), pg_backend_pid() > 0 => ann|arrayd|t
		select count(*) from pg_index => 0
		select nothing from pg_index => 42703
		select * from pg_nothing => 42P01
		create continuous view W as select relname from pg_class => 0A000
		insert into pg_class select 1 => 42P01
		create array pg_class <v:int64>[i=0:0] => CREATE ARRAY
		select (select count(*) from pg_class), (select count(*) > 0 from pg_catalog.pg_class) => 0|t`)
}

func TestEmptyCatalogueTablesAreOnlyTyped(t *testing.T) {
	c := start(t, Options{}).connect()
	const query = `select indrelid, indisunique, unnest(indkey) as attnum, indnatts + 1 as more
		from pg_index cross join unnest(indclass) where indrelid = $1 and indoption[0] & 1 = 1 limit $2`
	described, err := c.PgConn().Prepare(t.Context(), "", query, nil)
	check(t, err)
	var columns []string
	for _, field := range described.Fields {
		columns = append(columns, fmt.Sprint(field.Name, ":", field.DataTypeOID))
	}
	equal(t, "columns", strings.Join(columns, " "), "indrelid:20 indisunique:16 attnum:25 more:23")
	equal(t, "parameters", fmt.Sprint(described.ParamOIDs), "[20 20]")
	equal(t, "rows", c.extended(query, "1", "5"), "SELECT 0")
	equal(t, "an outer join", c.simple("select nspname, k.attnum from pg_namespace left join (select unnest(indkey) attnum from pg_index) k on k.attnum = oid where oid = 11"), "pg_catalog|NULL")
	equal(t, "a table that has rows", c.simple("select unnest(nspacl) from pg_namespace"), "0A000")
}

// Grafana is not packaged for the tests, so these are statements of the kinds that its panels and its query builder send.
func TestDashboardQueries(t *testing.T) {
	script(t, `
		store(apply(build(<v:double>[i=0:3], i), ts, datetime('2020-01-01 00:00:00') + 40 * i), "My data") => INSERT 0 4
		SELECT floor(extract(epoch from ts)/60)*60 AS "time", avg(v) FROM "My data" WHERE ts BETWEEN '2019-12-31T23:59:59.5Z' AND '2020-01-01T00:01:30.25Z' GROUP BY 1 ORDER BY 1 => 1577836800|0.5; 1577836860|2
		SELECT ts AS "time", v FROM "My data" ORDER BY 1 DESC LIMIT 1 => 2020-01-01 00:02:00|3
		SELECT extversion FROM pg_extension WHERE extname = 'timescaledb' => SELECT 0
		SELECT quote_ident(table_name) FROM information_schema.tables WHERE table_schema IN (SELECT trim(path[i]) FROM string_to_array(current_setting('search_path'), ',') path, generate_series(1, array_upper(string_to_array(current_setting('search_path'), ','), 1)) i) => "My data"
		SELECT column_name FROM information_schema.columns WHERE table_name = (parse_ident('public."My data"'))[2] => i; v; ts`)
}

// A join of two catalogue tables would lose or gain rows if they were read from different commits.
func TestCatalogueQuerySeesOneCommit(t *testing.T) {
	f := start(t, Options{})
	writer, reader := f.connect(), f.connect()
	done := make(chan struct{})
	var writing sync.WaitGroup
	writing.Go(func() {
		defer close(done)
		for range 40 {
			writer.simple("create array A <v:int64>[i=0:0]; remove(A)")
		}
	})
	defer writing.Wait()
	for {
		equal(t, "columns without a table, or tables without a name", reader.simple(`
			select (select sum(relnatts) from pg_class) - (select count(*) from pg_attribute),
				(select count(*) from pg_class where pg_table_is_visible(oid) is null)`), "0|0")
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestCatalogueOfManyBatches(t *testing.T) {
	const arrays, attributes = 30, 300
	c := start(t, Options{}).connect()
	var declarations []string
	for i := range attributes {
		declarations = append(declarations, fmt.Sprintf("v%d:double", i))
	}
	for i := range arrays {
		c.must(fmt.Sprintf("create array A%d <%s>[i=0:0]", i, strings.Join(declarations, ", ")))
	}
	equal(t, "columns", c.simple(`select count(*), count(distinct table_name), sum(ordinal_position) from information_schema.columns where table_schema = 'public'`),
		fmt.Sprint(arrays*(attributes+1), "|", arrays, "|", arrays*(attributes+1)*(attributes+2)/2))
}
