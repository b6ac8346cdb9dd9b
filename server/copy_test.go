package server

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5"
)

func TestCopyOut(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("create array A <s:string, v:double>[i=0:9]")
	_, err := c.CopyFrom(t.Context(), pgx.Identifier{"A"}, []string{"i", "s", "v"}, pgx.CopyFromRows([][]any{
		{0, "a,\"b\"\t\\\n", 1.5}, {1, "", nil}, {2, nil, -2},
	}))
	check(t, err)
	for statement, want := range map[string]string{
		"COPY A TO STDOUT":                                                  "0\ta,\"b\"\\t\\\\\\n\t1.5\n1\t\t\\N\n2\t\\N\t-2\n",
		"COPY  ( scan ( A ) ) TO STDOUT csv header":                         "i,s,v\n0,\"a,\"\"b\"\"\t\\\n\",1.5\n1,\"\",\n2,,-2\n",
		`COPY "A"("v","i") TO stdout WITH DELIMITER AS E'|' NULL AS E'\\N'`: "1.5|0\n\\N|1\n-2|2\n",
		"copy A(v) to stdout (FORMAT 'csv', delimiter '.', null '-2')":      "\"1.5\"\n-2\n\"-2\"\n",
		"copy (filter(A, i > 5)) to stdout with (format csv, header true)":  "i,s,v\n",
		"copy (filter(A, i > 5)) to stdout binary":                          "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\xff\xff",
	} {
		equal(t, statement, c.copyOut(statement), want)
	}
	for statement, want := range map[string]string{
		"COPY A TO 'out.csv'": "42501", "COPY A FROM PROGRAM 'true'": "42501", `COPY "a" TO STDOUT`: "42P01",
		"COPY A(i, i) TO STDOUT": "42701", "COPY A(s) FROM STDIN": "23502", "COPY A TO STDOUT (format json)": "22023",
		"COPY A TO STDOUT (freeze)": "0A000", "COPY A TO STDOUT delimiter 'ab'": "22023", "COPY A TO STDOUT csv csv": "42601",
		"COPY (scan(A) TO STDOUT": "42601", "COPY DATASET D FROM STDIN (format arrayd, mode 'mix')": "22023",
	} {
		equal(t, statement, c.simple(statement), want)
	}
}

func TestCopyInAsFilesReallyAre(t *testing.T) {
	c := start(t, Options{}).connect()
	const want = "1|a b|1.5; 2|NULL|NULL"
	for n, test := range [][2]string{
		{"", "2\t\\N\t\\N\n1\ta\\040\\x62\t1.5\n\\.\n"},
		{"csv", "1,a b,1.5\n2,,"},
		{"csv", "1,a b,1.5\r2,,\r"},
		{"csv header", "\uFEFFi,s,v\r\n\"1\",\"a b\", 1.5\r\n\r\n2,,\r\n\r\n"},
		{"(format csv, header match, null 'NA', delimiter ';')", "\"i\";\"s\";\"v\"\n1;a\" \"b;1.5\n2;NA;NA\n"},
	} {
		name := fmt.Sprint("A", n)
		c.must("create array " + name + " <s:string, v:double>[i=0:9]")
		data := iotest.OneByteReader(strings.NewReader(test[1]))
		tag, err := c.PgConn().CopyFrom(t.Context(), data, "COPY "+name+" FROM STDIN "+test[0])
		check(t, err)
		equal(t, test[1], tag.String()+": "+c.simple("scan("+name+")"), "COPY 2: "+want)
	}

	c.must("create array D <a:int64, b:int64 not null default 7, c:string not null, d:bool>[i=0:9]")
	check(t, c.copyIn("COPY D(d, i) FROM STDIN csv", "t,3\n"))
	equal(t, "defaults", c.simple("scan(D)"), "3|NULL|7||t")
}

func TestCopyInRefusesAndKeepsNothing(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("create array A <s:string, v:int8>[i=0:9]")
	const signature = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	for _, test := range []struct{ options, data, code, message string }{
		{"csv", "1,\"a\nb\",1\n2,b,x\n", "22P02", `line 3, column v: "x" is not a valid int8`},
		{"csv", "1,a,1\n2,b,2\r\n\r\n3,c,3\r4,,\n5,,x\n", "22P02", "line 6, column v"},
		{"csv", "1,a,1\n2,b,2,2\n", "22P04", "line 2: expected 3 fields (i, s, v), got 4"},
		{"csv", "1,a,300\n", "22003", "line 1, column v"},
		{"csv", "1,a,1\n2,b\n", "22P04", "line 2: expected 3 fields (i, s, v), got 2"},
		{"csv", "1,a,1,1\n", "22P04", "got 4"},
		{"csv", "1,\"a,1\n2,b,2\n", "22P04", "line 1: the data ends in the middle"},
		{"csv", ",a,1\n", "23502", "column i"},
		{"csv", "1,\xe9,1\n", "22021", "column s"},
		{"csv", "1,a,1\n1,b,2\n", "23505", ""},
		{"csv", "10,a,1\n", "2202E", ""},
		{"csv header", "v,s,i\n1,a,2\n", "22P04", "the header is"},
		{"", "1\ta\\0\t1\n", "22021", "column s"},
		{"", "1\ta\t1\n\\.\n2\tb\t2\n", "22P04", "follows the end marker"},
		{"binary", "1,a,1\n", "22P04", "does not start"},
		{"binary", signature + "\x00\x03\x00\x00\x00\x08\x00", "22P04", "row 1"},
		{"binary", signature + "\x00\x03\xff\xff\xff\xf0", "22P04", "claims -16 bytes"},
		{"binary", signature + "\x00\x03\x00\x00\x00\x01\x00\xff\xff\xff\xff\xff\xff\xff\xff", "22P03", "column i"},
	} {
		err := c.copyIn("COPY A FROM STDIN "+test.options, test.data)
		equal(t, test.data, code(err), test.code)
		contains(t, fmt.Sprint(err), test.message)
	}
	givenUp := io.MultiReader(strings.NewReader("1\ta\t1\n\\.\n"), iotest.ErrReader(errors.New("no disk")))
	_, err := c.PgConn().CopyFrom(t.Context(), givenUp, "COPY A FROM STDIN")
	equal(t, "CopyFail", code(err), "57014")
	equal(t, "afterwards", c.simple("scan(A)"), "SELECT 0")
}

func TestLabelsAreText(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("store(build(<name:string>[chr=1:2], 'chr' + string(chr)), NAMES); create array A <v:int64>[chr=0:* labels NAMES]")
	check(t, c.copyIn("COPY A FROM STDIN", "chr2\t20\n"))
	_, err := c.CopyFrom(t.Context(), pgx.Identifier{"A"}, []string{"chr", "v"}, pgx.CopyFromRows([][]any{{"chr1", 10}}))
	check(t, err)
	contains(t, fmt.Sprint(c.copyIn("COPY A FROM STDIN", "chr1\t1\n2\t2\n")), `line 2, column chr: there is no label "2"`)
	equal(t, "COPY", c.copyOut("COPY A TO STDOUT csv"), "chr1,10\nchr2,20\n")

	var label string
	check(t, c.QueryRow(t.Context(), "filter(A, chr = $1)", "chr2").Scan(&label, nil))
	equal(t, "label", label, "chr2")
	equal(t, "an unknown label", c.simple("filter(A, chr = '2')"), "SELECT 0")
	contains(t, strings.Join(c.notices, "\n"), "chr2")
}

// Enough awkward strings to cross several blocks and batches come back as they went in.
func TestCopyRoundTrip(t *testing.T) {
	c := start(t, Options{}).connect()
	random := rand.New(rand.NewPCG(5, 5))
	pieces := []string{"", `\`, `"`, "'", ",", "\t", "\n", "\r", `\.`, `\N`, "é", "|", strings.Repeat("x", 100)}
	rows := make([][]any, 20000)
	for i := range rows {
		var text any
		if random.IntN(10) > 0 {
			text = pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
		}
		rows[i] = []any{int64(i), text, random.NormFloat64()}
	}
	const schema = " <s:string, v:double>[i=0:*]"
	c.must("create array A" + schema)
	_, err := c.CopyFrom(t.Context(), pgx.Identifier{"A"}, []string{"i", "s", "v"}, pgx.CopyFromRows(rows))
	check(t, err)

	for _, options := range []string{"", "csv header", "binary", "delimiter '|'", `csv quote '''' escape '\\'`} {
		c.must("create array B" + schema)
		check(t, c.copyIn("COPY B FROM STDIN "+options, c.copyOut("COPY A TO STDOUT "+options)))
		result, _ := c.Query(t.Context(), "scan(B)")
		got, err := pgx.CollectRows(result, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		check(t, err)
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", rows) {
			t.Errorf("the rows changed on the way through COPY %s", options)
		}
		c.must("remove(B)")
	}
}

func TestCopyAddsRowsToATable(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("CREATE TABLE Notes (n bigint, note text DEFAULT 'none'); INSERT INTO notes VALUES (9, 'first')")
	for _, load := range [][2]string{{"COPY Notes FROM STDIN csv", "5,b\n5,b\n1,\n"}, {"COPY notes (n) FROM STDIN csv", "0\n"}} {
		if err := c.copyIn(load[0], load[1]); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "a quoted name", code(c.copyIn(`COPY "Notes" FROM STDIN csv`, "")), "42P01")
	equal(t, "a bad row", code(c.copyIn("COPY notes FROM STDIN csv", "2,a\nx,b\n")), "22P02")
	c.must("ANALYZE notes")
	equal(t, "rows", c.simple("TABLE notes"), "9|first; 5|b; 5|b; 1|NULL; 0|none")
	for _, statement := range []string{"GRANT SELECT ON notes TO someone", "COMMENT ON TABLE notes IS 'x'", "VACUUM notes"} {
		equal(t, statement, c.simple(statement), "0A000")
	}
}

func TestCopyAndAnalyzeFindNamesAsSQLDoes(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("create stream Events <k:int64>; create continuous view Total as aggregate(Events, sum(k))")
	c.must("store(build(<v:int64>[i=0:0], 1), a); store(build(<v:int64>[i=0:0], 2), A)")
	check(t, c.copyIn("COPY events FROM STDIN csv", "5\n"))
	for name, want := range map[string]string{"a": "0,1\n", "A": "0,2\n", `"A"`: "0,2\n"} {
		equal(t, "COPY "+name, c.copyOut("COPY "+name+" TO STDOUT csv"), want)
	}
	c.must(`ANALYZE a, public."A", total`)
	for statement, want := range map[string]string{"ANALYZE absent": "42P01", `ANALYZE a, "total"`: "42P01", "ANALYZE A": "42702"} {
		equal(t, statement, c.simple(statement), want)
	}
	for _, statement := range []string{"BEGIN ISOLATION LEVEL SERIALIZABLE", "CREATE TABLE fresh (n bigint)", "ANALYZE Fresh", "COMMIT"} {
		c.must(statement)
	}
}

func TestCopyToAStreamSaysWhereItFailed(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("create stream S <ts:int64> with (time = ts)")
	for data, want := range map[string]string{"1\n99999999999999999\n": "ERROR: COPY, row 2: stream S", "1\nx\n": "ERROR: COPY, line 2"} {
		contains(t, fmt.Sprint(c.copyIn("COPY S FROM STDIN", data)), want)
	}
}

func TestCopyMakesReplacesAndRenumbers(t *testing.T) {
	c := start(t, Options{}).connect()
	for _, step := range []struct{ options, data, code, cells string }{
		{"mode 'create', schema '<v:int64>[i=1:4]'", "1,10\n2,20\n", "", "1|10; 2|20"},
		{"mode 'create', schema '<v:int64>[i=1:4]'", "1,0\n", "42P07", "1|10; 2|20"},
		{"renumber", "1,30\n", "", "1|10; 2|20; 3|30"},
		{"renumber", "1,0\n2,0\n", "2202E", "1|10; 2|20; 3|30"},
		{"renumber", "0,0\n", "2202E", "1|10; 2|20; 3|30"},
		{"schema '<w:int64>[i=1:4]'", "1,0\n", "42804", "1|10; 2|20; 3|30"},
		{"mode 'replace'", "4,40\n", "", "4|40"},
		{"mode 'replace', schema '<s:string>[k=0:1]'", "2,a\n", "2202E", "4|40"},
		{"mode 'replace', schema '<s:string>[k labels NONE]'", "", "42P01", "4|40"},
		{"mode 'replace', schema '1 + 1'", "", "42601", "4|40"},
		{"mode 'replace', schema '<s:string>[k labels STRANDS]'", "+,a\n", "", "+|a"},
	} {
		got := ""
		if err := c.copyIn("COPY A FROM STDIN (format csv, "+step.options+")", step.data); err != nil {
			got = code(err)
		}
		equal(t, step.options, got, step.code)
		equal(t, step.options, c.simple("scan(A)"), step.cells)
	}
	equal(t, "out", c.simple("COPY A TO STDOUT (renumber)"), "0A000")
	equal(t, "both", c.simple("COPY A (k) FROM STDIN (schema '<s:string>[k]')"), "42601")
}
