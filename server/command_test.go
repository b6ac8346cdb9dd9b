package server

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestSettings(t *testing.T) {
	script(t, `
		SET extra_float_digits = 3 => SET
		SET application_name = 'PostgreSQL JDBC Driver'; => SET
		show APPLICATION_NAME => PostgreSQL JDBC Driver
		set datestyle to ISO => SET
		set datestyle to German => 0A000
		SET TIME ZONE 'Europe/Rome' => SET
		SHOW timezone => Europe/Rome
		RESET timezone => RESET
		SHOW TIME ZONE => UTC
		SHOW TRANSACTION ISOLATION LEVEL => read committed
		SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED => SET
		SET default_transaction_isolation = 'snapshot' => 22023
		show standard_conforming_strings => off
		set standard_conforming_strings = on => 0A000
		set client_encoding = 'utf-8' => SET
		set client_encoding = latin1 => 22023
		set server_version = 3 => 55P02
		set nonsense = 1 => 42704
		set lang afl => SET
		set no fetch => SET
		set timer => SET
		set lang aql => 42601
		show nonsense => 42704
		set search_path = "$user", public => SET
		show engine => auto
		set engine = 'spark' => 22023
		set engine = 'Cluster' => SET
		op_count(list()) => 0A000
		set engine = local => SET
		show engine => local
		reset engine => RESET
		set statement_timeout = 120000 => SET
		show statement_timeout => 2min
		set statement_timeout = -1 => 22023
		begin => BEGIN
		set local statement_timeout = '90s' => SET
		show statement_timeout => 90s
		commit => COMMIT
		show statement_timeout => 2min
		RESET ALL => RESET
		show statement_timeout => 0
		set statement_timeout = 1 2 => 42601`)
}

func TestDriversProbes(t *testing.T) {
	script(t, `
		create array A <v:int64>[i=0:9] => CREATE ARRAY
		-- ping =>
		; =>
		SELECT 1 => 1
		select pg_catalog.version() => PostgreSQL 15.0 (arrayd 1.2)
		select current_schema() => public
		SELECT pg_advisory_unlock_all() =>
		CLOSE ALL => CLOSE CURSOR ALL
		UNLISTEN * => UNLISTEN
		DISCARD ALL => DISCARD ALL
		select tablename from pg_tables where schemaname !='information_schema' and tablename = 'A' => A
		SELECT t.oid, typarray FROM pg_type t JOIN pg_namespace ns ON typnamespace = ns.oid WHERE typname = 'hstore'; => SELECT 0
		select relname from pg_class c join pg_namespace n on n.oid=c.relnamespace where relname='select 1' => SELECT 0
		apply(build(<v:int64>[i=0:0], 1), s, 'select version()') => 0|1|select version()
		select 2 => 2
		select 1 from A => SELECT 0
		select count(*) from A => 0
		select * from pg_proc => SELECT 0
		store(build(A, i), A) => INSERT 0 10
		select "v", "i" from "A" limit 2 => 0|0; 1|1
		select w from A => 42703
		select * from B => 42P01`)
}

func TestTransactions(t *testing.T) {
	script(t, `
		SAVEPOINT a => 25P01
		BEGIN ISOLATION LEVEL SNAPSHOT => 42601
		begin transaction isolation level read committed, read only => BEGIN
		store(build(<v:int64>[i=0:1], i), A) => 25006
		COPY A FROM STDIN => 25006
		build(<v:int64>[i=0:1], i) => 0|0; 1|1
		END => COMMIT
		START TRANSACTION => START TRANSACTION
		SAVEPOINT "_pg3_1" => SAVEPOINT
		store(build(<v:int64>[i=0:1], i), A) => INSERT 0 2
		ROLLBACK TO SAVEPOINT "_pg3_1" => ROLLBACK
		RELEASE "_pg3_1" => RELEASE
		RELEASE "_pg3_1" => 3B001
		ABORT => ROLLBACK
		scan(A) => 0|0; 1|1
		SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY => SET
		remove(A) => 25006
		BEGIN READ WRITE => BEGIN
		remove(A) => DROP ARRAY`)
}

func TestRollbackSaysWhatStays(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("begin; build(<v:int64>[i=0:1], i); rollback")
	equal(t, "warnings after reading", len(c.notices), 0)

	c.must("begin; store(build(<v:int64>[i=0:1], i), A); savepoint s; rollback to s")
	equal(t, "warnings for a savepoint after the write", len(c.notices), 0)
	equal(t, "a typo", c.simple("scan("), "42601")
	equal(t, "status after an error", c.PgConn().TxStatus(), 'T')
	c.must("rollback")
	equal(t, "status", c.PgConn().TxStatus(), 'I')
	contains(t, strings.Join(c.notices, "\n"), "01000 ROLLBACK undoes nothing", "A@1", "BEGIN ISOLATION LEVEL SERIALIZABLE")
}

func TestCursors(t *testing.T) {
	script(t, `
		DECLARE c CURSOR FOR build(<v:int64>[i=0:9], i) => 25P01
		store(build(<v:int64>[i=0:9999], -i), A) => INSERT 0 10000
		BEGIN => BEGIN
		DECLARE "c" CURSOR WITHOUT HOLD FOR scan(A) => DECLARE CURSOR
		DECLARE c CURSOR FOR scan(A) => 42P03
		DECLARE h NO SCROLL CURSOR WITH HOLD FOR scan(A) => DECLARE CURSOR
		DECLARE w CURSOR FOR remove(A) => 0A000
		DECLARE w CURSOR FOR FETCH c => 42601
		remove(A) => DROP ARRAY
		FETCH FORWARD 2 FROM "c" => 0|0; 1|-1
		FETCH C => 2|-2
		FETCH PRIOR c => 0A000
		MOVE 9995 IN c => MOVE 9995
		FETCH ALL c => 9998|-9998; 9999|-9999
		FETCH c => FETCH 0
		COMMIT => COMMIT
		FETCH c => 34000
		FETCH h => 0|0
		CLOSE h => CLOSE CURSOR
		CLOSE h => 34000`)
}

func TestPrepareAndExecute(t *testing.T) {
	script(t, `
		PREPARE p AS apply(filter(build(<v:double>[i=0:3], i*0.5), v > $1), s, $2) => PREPARE
		PREPARE p AS list('arrays') => 42P05
		EXECUTE p(1.2, 'it''s'::text) => 3|1.5|it's
		EXECUTE P(+1, null) => 3|1.5|NULL
		EXECUTE p('x', 'y') => 22P02
		EXECUTE p(1) => 42601
		EXECUTE p(1, v) => 42601
		PREPARE q(double precision) AS build(<v:double>[i=0:0], $1) => PREPARE
		EXECUTE q(-2.5) => 0|-2.5
		PREPARE r AS EXECUTE q(1) => 42601
		DEALLOCATE q => DEALLOCATE
		EXECUTE q(1) => 26000
		DEALLOCATE ALL => DEALLOCATE ALL
		DEALLOCATE p => 26000`)
}

func TestErrorPositionsCountCharactersOfTheWholeText(t *testing.T) {
	c := start(t, Options{}).connect()
	for _, text := range []string{
		"set application_name = 'éé'; scan(Nope)",
		"/* é */ COPY ( scan(Nope) ) TO STDOUT",
		"prepare p as scan(Nope)",
		"begin; declare c cursor for scan(Nope)",
		"rollback Nope",
	} {
		_, err := c.PgConn().Exec(t.Context(), text).ReadAll()
		cause, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Fatalf("%s: %v", text, err)
		}
		before, _, _ := strings.Cut(text, "Nope")
		equal(t, text, int(cause.Position), 1+len([]rune(before)))
	}
}

func TestSettingsAtTheStartAndTheirReports(t *testing.T) {
	f := start(t, Options{})
	c := f.connect(`options='-c statement_timeout=5s --search-path=x' application_name=one`)
	c.must("set statement_timeout = 0; reset statement_timeout; set application_name = two")
	equal(t, "timeout", c.simple("show statement_timeout"), "5s")
	equal(t, "reported", c.PgConn().ParameterStatus("application_name"), "two")
	c.must("discard all")
	equal(t, "reported", c.PgConn().ParameterStatus("application_name"), "one")

	for settings, want := range map[string]string{"client_encoding=LATIN1": "22023", "nonsense=1": "42704", "options=-x": "42601"} {
		_, err := f.dial(settings)
		equal(t, settings, code(err), want)
	}
}
