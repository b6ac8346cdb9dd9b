package server

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

func (f *fixture) psql(settings, input string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), testenv.Program(f.t, "psql"), "-X", "-w", "-A", "postgres://"+f.address+"/arrayd?"+settings)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil || regexp.MustCompile(`ERROR|out of range`).Match(output) {
		f.t.Errorf("psql: %v\n%s", err, output)
	}
	return string(output)
}

func TestPsql(t *testing.T) {
	f := start(t, Options{})
	f.connect().must(`create array Peaks <v:double, n:int32 not null default 7>[i=0:9; j=1:*];
		create array peaks <s:string>[k=0:1]; create array Other <s:string>[k=0:1:0:2];
		create stream S <k:int64>; create continuous view V as aggregate(S, count(*) as n)`)
	for input, want := range map[string][]string{
		`\d`:          {"public|Other|table|arrayd\npublic|Peaks|table|arrayd\npublic|S|table|arrayd\npublic|V|view|arrayd\npublic|peaks|table|arrayd\n(5 rows)"},
		`\dt+ o*`:     {"|Size|Description", "<s:string> [k=0:1:0:2]\n(1 row)"},
		`\dt other.*`: {"Did not find"},
		`\dv`:         {"public|V|view|arrayd\n(1 row)"},
		`\d+ V`:       {`View "public.V"`, "n|bigint|", "View definition:\naggregate(S, count(*) as n)"},
		`\d S`:        {"k|bigint|"},
		`\di`:         {"Did not find"},
		`\df`:         {"(0 rows)"},
		`\du`:         {"ann|"},
		`\dp V`:       {"public|V|view|||"},
		`\d Nope`:     {"Did not find"},
		`\d Other`:    {`Table "public.Other"`},
		`\d peaks`:    {"k|bigint||not null|\ns|text|||\n"},
		`\d "Peaks"`:  {"i|bigint||not null|\nj|bigint||not null|\nv|double precision|||\nn|integer||not null|7\n"},
		`\d+ "Peaks"`: {"|Storage|", "j|bigint||not null||plain|||int64 dimension 1:*\nv|double precision||||plain|||double\n"},
		`\l`:          {"arrayd|arrayd|UTF8"},
		`\l+`:         {"arrayd|arrayd|UTF8"},
		`\dn`:         {"public|arrayd"},

		`scan(Peaks) \gdesc`: {"i|bigint\nj|bigint\nv|double precision\nn|integer"},

		"\\copy Other from stdin csv\n1,x\n\\.\n\\copy (apply(Other, t, 'it\\'s')) to stdout csv header": {"COPY 1\nk,s,t\n1,x,it's\n"},
	} {
		contains(t, f.psql("user=ann", input), want...)
	}
}

func TestPsqlWithPasswordAndTLS(t *testing.T) {
	config, _ := selfSigned(t)
	f := start(t, Options{TLS: config})
	f.connect().addUser("root", "admin")
	contains(t, f.psql("user=root&password=secret-root&sslmode=require", "SHOW USERS;"), "root|admin")
}

func TestPsqlTabCompletion(t *testing.T) {
	script(t, `
		create array DS_RD <v:int64>[i=0:1] => CREATE ARRAY
		create array DSX <v:int64>[i=0:1] => CREATE ARRAY
		SELECT c.relname, NULL::pg_catalog.text FROM pg_catalog.pg_class c WHERE (c.relname) LIKE E'DS\\_%' LIMIT 1000 => DS_RD|NULL`)
}
