package server

import (
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"
)

func TestWhatDriversAndPoolsSet(t *testing.T) {
	script(t, `
		SET client_min_messages TO WARNING => SET
		show client_min_messages => warning
		set client_min_messages = loud => 22023
		SET lock_timeout = 2000 => SET
		show lock_timeout => 2s
		SET idle_in_transaction_session_timeout = 0 => SET
		SET synchronous_commit TO off => SET
		SET row_security = off => SET
		SET work_mem = '64MB' => SET
		SET bytea_output = 'hex' => SET
		SET bytea_output = 'escape' => 22023
		SET SCHEMA 'public' => SET
		SHOW max_identifier_length => 63
		SHOW in_hot_standby => off
		SHOW session_authorization => ann
		SELECT pg_catalog.pg_is_in_recovery() => f
		SET SESSION AUTHORIZATION DEFAULT => SET
		SET SESSION AUTHORIZATION bob => 0A000
		SET ROLE NONE => SET
		SET ROLE admin => 0A000
		RESET SESSION AUTHORIZATION => RESET
		RESET ROLE => RESET
		DISCARD SEQUENCES => DISCARD
		DISCARD TEMP => DISCARD
		DISCARD nonsense => 42601
		SELECT pg_catalog.set_config('search_path', 'x', false) => x
		SELECT current_setting('jit') AS cur, set_config('jit', 'true', false) AS new => off|on
		SELECT set_config('nonsense', 'x', false) => 42704
		SELECT set_config('jit', 'on') => 0A000
		BEGIN => BEGIN
		SELECT set_config('lock_timeout', '1min', true) => 1min
		COMMIT => COMMIT
		SELECT current_setting('lock_timeout') => 2s`)

	c := start(t, Options{}).connect()
	var zone string
	check(t, c.QueryRow(t.Context(), "SELECT set_config('TimeZone', $1, $2)", "Europe/Rome", "false").Scan(&zone))
	equal(t, "the zone", zone+" "+c.PgConn().ParameterStatus("TimeZone"), "Europe/Rome Europe/Rome")
}

func TestTheServerIsAPrimary(t *testing.T) {
	f := start(t, Options{})
	for _, wanted := range []string{"primary", "read-write", "prefer-standby", "any"} {
		f.connect("target_session_attrs=" + wanted)
		contains(t, f.psql("user=ann&target_session_attrs="+wanted, "select 1;"), "1\n(1 row)")
	}
	for _, wanted := range []string{"standby", "read-only"} {
		if _, err := f.dial("target_session_attrs=" + wanted); err == nil {
			t.Errorf("the server passed for %s", wanted)
		}
	}
}

// labelled makes an array whose dimension has labels, so that doubted draws a doubt.
const (
	labelled = `create array Names <label:string not null>[chr=0:*]; create array L <v:int64>[chr=0:9 labels Names]`
	doubted  = "filter(L, chr = 'nowhere')"
)

func TestClientMinMessages(t *testing.T) {
	f := start(t, Options{})
	f.connect().must(labelled)
	for level, want := range map[string]int{"debug1": 2, "notice": 2, "warning": 1, "error": 0} {
		c := f.connect("client_min_messages=" + level)
		c.must(doubted + "; begin; begin")
		equal(t, "messages at "+level, len(c.notices), want)
		equal(t, "strict at "+level, c.simple("set strict = on; "+doubted), "22000")
	}
}

func TestStrictMode(t *testing.T) {
	script(t, strings.ReplaceAll(labelled, "; ", " => CREATE ARRAY\n")+` => CREATE ARRAY
		show strict => off
		`+doubted+` => SELECT 0
		prepare p as filter(L, chr = $1) => PREPARE
		set strict = maybe => 22023
		SET strict = on => SET
		show strict => on
		`+doubted+` => 22000
		execute p('nowhere') => 22000
		copy (`+doubted+`) to stdout => 22000
		store(`+doubted+`, B) => 22000
		scan(B) => 42P01
		store(scan(L), B) => INSERT 0 0
		RESET strict => RESET
		show strict => off
		begin => BEGIN
		set local strict = true => SET
		declare c cursor for `+doubted+` => 22000
		commit => COMMIT
		store(`+doubted+`, C) => INSERT 0 0`)

	f := start(t, Options{})
	f.connect().must(labelled)
	for _, option := range []string{"strict=on", "options='-c strict=on'"} {
		c := f.connect(option)
		equal(t, option, c.extended("filter(L, chr = $1)", "nowhere"), "22000")
		equal(t, "notices", len(c.notices), 0)
		equal(t, "switched off", c.simple("set strict = off; "+doubted), "SELECT 0")
		equal(t, "notices", len(c.notices), 1)
		equal(t, "reset", c.simple("reset strict; show strict"), "on")
	}
}

func TestARollbackThatKeepsWritesIsADoubtAndIsLogged(t *testing.T) {
	const write = "store(build(<v:int64>[i=0:0], 7), A)"
	f := start(t, Options{})
	c := f.connect("strict=on")
	c.must("begin; list(); rollback; rollback")
	equal(t, "rollbacks logged", strings.Count(f.log.String(), "ROLLBACK"), 0)

	equal(t, "to a savepoint", c.simple("begin; savepoint s; "+write+"; rollback to s"), "22000")
	equal(t, "status", c.PgConn().TxStatus(), 'T')
	equal(t, "all", c.simple("rollback"), "22000")
	equal(t, "status", c.PgConn().TxStatus(), 'I')
	equal(t, "what stays", c.simple("scan(A)"), "0|7")
	equal(t, "with SET LOCAL", f.connect().simple("begin; set local strict = on; "+write+"; rollback"), "22000")

	c = f.connect("client_min_messages=error")
	c.must("begin; " + write + "; rollback; begin; " + write)
	equal(t, "rollbacks logged", strings.Count(f.log.String(), `level=WARN msg="ROLLBACK undid nothing"`), 4)
	contains(t, f.log.String(), "user=ann kept=A@3")
	check(t, c.Close(t.Context()))
	eventually(t, "the abandoned write is logged", func() bool { return strings.Contains(f.log.String(), "kept=A@4") })
}

func TestLockTimeout(t *testing.T) {
	f := start(t, Options{})
	holder, waiter := f.connect(), f.connect("lock_timeout=1")
	holder.must("create array A <v:int64>[i=0:999999999999]; create stream S <v:int64>")
	for held, write := range map[string]string{"A": "insert(build(<v:int64>[i=0:999999999999], '{5}[7]', true), A)", "S": "insert into S values (1)"} {
		ended := make(chan string)
		go func() { ended <- holder.simple("insert(" + endless + ", " + held + ")") }()
		f.awaitRunning(1)
		eventually(t, "a write gives up", func() bool { return waiter.simple(write) == "55P03" })
		waiter.must("scan(A)")
		check(t, holder.PgConn().CancelRequest(t.Context()))
		equal(t, "the holder", <-ended, "57014")
		f.connect("lock_timeout=1min").must(write)
	}
}

func TestIdleTimeouts(t *testing.T) {
	f := start(t, Options{})
	for query, want := range map[string]string{
		"set idle_session_timeout = 1":                       "SET Ready(I) FATAL(57P05) closed",
		"begin; set idle_in_transaction_session_timeout = 1": "BEGIN SET Ready(T) FATAL(25P03) closed",
	} {
		r := f.connectRaw()
		r.send(&pgproto3.Query{String: query})
		r.expect(want)
	}
	// A statement that runs is not idle.
	c := f.connect()
	equal(t, "running", c.simple("set idle_session_timeout = 1; set statement_timeout = 50; "+endless), "57014")
}

// The rows that are wanted here are those of PostgreSQL, for a table with a timestamp and a timestamptz.
func TestWritesTreatOffsetsAsPostgreSQLDoes(t *testing.T) {
	const noon, zoned = "2020-01-01 12:00:00", "2020-01-01 12:00:00+02"
	c := start(t, Options{}).connect("timezone=Asia/Tokyo")
	c.must(`create array A <t:datetime, z:datetimetz>[k=0:9];
		create stream S <k:int64, t:datetime, z:datetimetz> with (time = t, retain = 'forever')`)
	for _, table := range []string{"A", "S"} {
		c.must("insert into " + table + " values (1, '" + zoned + "', '" + zoned + "'), (2, '" + zoned + "'::timestamptz, '" + noon + "'::timestamp)")
		check(t, c.copyIn("copy "+table+" from stdin csv", "3,"+zoned+","+zoned+"\n"))
		equal(t, table, c.simple("select t, z from "+table+" order by k"),
			noon+"|2020-01-01 10:00:00+00; 2020-01-01 19:00:00|2020-01-01 03:00:00+00; "+noon+"|2020-01-01 10:00:00+00")
	}
	c.must("insert_rows(rows((4, '" + noon + "'), names:(k, z)), A); advance(S, '2020-01-02 00:00:00+09'::timestamptz)")
	equal(t, "insert_rows", c.simple("select z from A where k = 4"), "2020-01-01 03:00:00+00")
	equal(t, "advance", c.simple("select clock from afl('list(''streams'')')"), "1577923200000")
}

func TestTheSessionsZoneReadsTimesWithoutAnOffset(t *testing.T) {
	const nine, midnight = "2020-01-01 09:00:00", "2020-01-01 00:00:00+00"
	f := start(t, Options{})
	c, other := f.connect("timezone=Asia/Tokyo"), f.connect()
	c.must(`create array A <z:datetimetz, t:datetime>[i=0:9]; create stream S <z:datetimetz> with (retain = 'forever');
		create continuous view V as aggregate(filter(S, z = '` + nine + `'::timestamptz), count(*));
		prepare p as build(<z:datetimetz>[i=0:0], $1)`)

	check(t, c.copyIn("copy A from stdin", "0\t"+nine+"\t"+nine+"\n"))
	check(t, c.copyIn("copy A from stdin csv", "1,"+nine+"Z,"+nine+"\n"))
	equal(t, "COPY", other.simple("scan(A)"), "0|"+midnight+"|"+nine+"; 1|"+nine+"+00|"+nine)
	for _, query := range []string{"build(<z:datetimetz>[i=0:0], $1)", "build(<z:datetimetz>[i=0:0], $1::timestamptz)"} {
		equal(t, query, c.extended(query, nine), "0|"+midnight)
	}
	equal(t, "EXECUTE", c.simple("execute p('"+nine+"')"), "0|"+midnight)
	equal(t, "AFL's own text", c.simple("build(<z:datetimetz>[i=0:0], datetimetz('"+nine+"'))"), "22007")

	check(t, c.copyIn("copy S from stdin", nine+"\n"))
	c.must("insert into S values ('" + nine + "')")
	other.must("insert into S values ('" + midnight + "'), ('" + nine + "')")
	equal(t, "the view", other.simple("scan(V)"), "0|3")

	const cast = "; build(<z:datetimetz>[i=0:0], '" + nine + "'::timestamptz)"
	for set, want := range map[string]string{
		"set time zone 9": "0|" + midnight,
		"set time zone interval '+09:00' hour to minute": "0|" + midnight,
		"set time zone interval '-01:30'":                "0|2020-01-01 10:30:00+00",
		"set time zone 9; set time zone local":           "0|" + nine + "+00",
		"begin; set local time zone 9; commit":           "0|" + nine + "+00",
		"set time zone 'Mars/Olympus'":                   "22023",
		"set strict = on; set time zone 'Mars/Olympus'":  "22000",
	} {
		equal(t, set, f.connect().simple(set+cast), want)
	}
}
