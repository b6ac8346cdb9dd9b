package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newDeskWith returns a desk that has a copy of a folder's files.
func newDeskWith(t *testing.T, folder string) desk {
	folder, err := filepath.Abs(folder)
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(t)
	if err := os.CopyFS(".", os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	return d
}

// loads runs a load that must succeed, and returns what it says.
func (d desk) loads(args ...string) string {
	d.Helper()
	status, _, stderr := d.try(append([]string{"load"}, args...)...)
	if status != 0 {
		d.Fatalf("arrayd load %q: exit status %d\n%s", args, status, stderr)
	}
	return stderr
}

func TestTablesOfOtherTools(t *testing.T) {
	for _, c := range []struct {
		file, cells, doubt string
		// settled are the flags with which strict mode takes the file.
		settled []string
	}{
		{"comma_lists.tsv", "row,name,blockSizes,score\n0,A,120340,1.5\n1,B,88210,2.5\n", "may be a list", []string{"--schema", "<blockSizes:string>"}},
		{"unnamed_last_column.csv", "row,gene,tissue,column3\n0,AAA,liver,\n1,BBB,lung,check\n2,CCC,gut,ok\n", "no name for column 3", []string{"--header", "1"}},
		{"decimal_ids.parquet", "row,d,id\n0,12.34,9.007199254740992e+15\n1,-0.01,9.007199254740992e+15\n", "different numbers may become equal", []string{"--schema", "<id:string>"}},
		{file: "half_floats.parquet", cells: "row,v\n0,1\n1,-2\n2,0.5\n"},
		{file: "spark_output.parquet", cells: "row,v\n0,0\n1,1\n"},
		{file: "keys_reordered.npy", cells: "i,j,value\n0,0,0\n0,1,1\n0,2,2\n1,0,3\n1,1,4\n1,2,5\n"},
	} {
		t.Run(c.file, func(t *testing.T) {
			d := newDeskWith(t, "testdata/table_files")
			d.contains(d.loads("A", c.file), c.doubt)
			d.equal(d.csv("scan(A)"), c.cells)
			if c.doubt != "" {
				d.refuses(1, c.doubt, "load", "--strict", "B", c.file)
			}
			d.loads(append(c.settled, "--strict", "B", c.file)...) // it would fail if the refused load had made B
		})
	}
}

func TestNaNThroughExportAndLoad(t *testing.T) {
	d := newDesk(t)
	d.do("export", "-o", "a.npy", "filter(build(<v:double>[i=0:1; j=0:1], 2 * i + j), v <> 1)")
	const kept = "i,j,value\n0,0,0\n0,1,NaN\n1,0,2\n1,1,3\n"
	d.contains(d.loads("A", "a.npy"), "NaN was loaded as a value (1 in all)", "--nan empty")
	d.equal(d.csv("scan(A)"), kept)
	for rule, want := range map[string]string{
		"keep":  kept,
		"null":  "i,j,value\n0,0,0\n0,1,\n1,0,2\n1,1,3\n",
		"empty": "i,j,value\n0,0,0\n1,0,2\n1,1,3\n",
	} {
		d.contains(d.loads("--strict", "--replace", "--nan", rule, "A", "a.npy"), fmt.Sprintf("Loaded %d cells", strings.Count(want, "\n")-1))
		d.equal(d.csv("scan(A)"), want)
	}
	d.refuses(2, "expected keep, null or empty", "load", "--nan", "zero", "B", "a.npy")
}

func TestNaNInTables(t *testing.T) {
	d := newDeskWith(t, "internal/tabular/testdata")
	d.write("nan.csv", "a,b\n1.0,2\nNaN,3\nnan,NaN\n")
	for _, file := range []string{"nan.parquet", "nan.csv"} {
		d.contains(d.loads("--replace", "A", file), "NaN was loaded as a value (3 in all)")
		d.loads("--replace", "--strict", "--nan", "null", "A", file)
		d.equal(d.csv("scan(A)"), "row,a,b\n0,1,2\n1,,3\n2,,\n")
		d.loads("--replace", "--strict", "--nan", "empty", "A", file)
		d.equal(d.csv("scan(A)"), "row,a,b\n0,1,2\n1,,3\n")
	}
}

func TestMaskedSlicesDoNotShiftAnAppendSilently(t *testing.T) {
	d := newDesk(t)
	d.do("export", "-o", "late.npy", "filter(build(<v:double>[i=0:2], 7), i = 2)")
	d.do("export", "-o", "early.npy", "filter(build(<v:double>[i=0:2], 8), i = 0)")
	d.loads("--strict", "--nan", "empty", "--schema", "<v:double>[day=0:*]", "A", "late.npy")
	d.loads("--strict", "--nan", "empty", "--append", "A", "late.npy")
	d.refuses(1, "along day, so a later --append would start 2 too early", "load", "--strict", "--nan", "empty", "--append", "A", "early.npy")
	d.equal(d.csv("scan(A)"), "day,v\n2,7\n5,7\n")
	d.loads("--strict", "--nan", "empty", "BOUNDED", "early.npy")
}

func TestAStrictLoadStoresNothingAfterALateDoubt(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "v\n1.5\n")
	d.write("late.csv", "v\n"+strings.Repeat("2.5\n", 50_000)+"NaN\n")
	d.loads("A", "a.csv")
	for _, args := range [][]string{{"--append", "A"}, {"--replace", "A"}, {"B"}} {
		d.refuses(1, "NaN was loaded as a value", append(append([]string{"load", "--strict"}, args...), "late.csv")...)
	}
	d.equal(d.csv("project(list(), name); scan(A)"), "No,name\n0,A\nrow,v\n0,1.5\n")
}

func TestAWideTableIsSummarised(t *testing.T) {
	d := newDesk(t)
	header := []string{"gene"}
	for i := 1; i < 5000; i++ {
		header = append(header, fmt.Sprint("s", i))
	}
	d.write("wide.csv", strings.Join(header, ",")+"\nTP53"+strings.Repeat(",1", 4999)+"\n")
	d.contains(d.loads("A", "wide.csv"), "into A <gene:string,s1:int64,s2:int64,...,s4999:int64> [row=0:*", "(5000 attributes: 1 string, 4999 int64)")
	d.refuses(1, "s19 and 4980 more", "load", "--dims", "day", "B", "wide.csv")
	d.write("other.csv", "v\n1\n")
	d.refuses(1, "(5000 attributes: 1 string, 4999 int64): the file has no column gene", "load", "--append", "A", "other.csv")
}

func TestAnEmptyParquetTableAndAPandasIndex(t *testing.T) {
	d := newDeskWith(t, "internal/tabular/testdata")
	d.loads("--strict", "EMPTY", "empty.parquet")
	d.equal(d.csv("scan(EMPTY)"), "row,id,name\n")

	d.loads("--strict", "--dims", "position", "NAMED", "named_index.parquet")
	d.equal(d.csv("scan(NAMED)"), "position,v\n10,3.5\n20,2.5\n30,1.5\n")
	d.contains(d.loads("A", "sliced_index.parquet"), "was left out since it has no name")
	d.contains(d.loads("--append", "A", "named_index.parquet"), "the pandas index position was left out")
	d.equal(d.csv("scan(A)"), "row,v\n0,2.5\n1,3.5\n2,1.5\n3,2.5\n4,3.5\n")
}

func TestAColumnNamedRowIsNotTheRowsNumber(t *testing.T) {
	for _, heading := range []string{"row", "Row", "ROW"} {
		d := newDesk(t)
		d.write("plate.csv", heading+",v\n7,1\n5,2\n")
		d.loads("--strict", "P", "plate.csv")
		d.loads("--strict", "--append", "P", "plate.csv")
		d.equal(d.csv("scan(P)"), "row_2,"+heading+",v\n0,7,1\n1,5,2\n2,7,1\n3,5,2\n")

		d.refuses(1, "the first of which is row_2", "shell", "-c", "insert into P values (9, 3)")
		d.do("export", "-o", "exported.csv", "P")
		d.refuses(1, "the column row_2 says where each row goes", "load", "--strict", "--append", "P", "exported.csv")
		d.loads("--strict", "--append", "--dims", "row_2", "P", "exported.csv")
	}
}

func TestAnAppendWarnsOfColumnsThatOnlyTheirPlacesTellApart(t *testing.T) {
	for _, headings := range [][2]string{{"CD4+", "CD4-"}, {"% reads", "# reads"}, {"名前", "年齢"}} {
		d := newDesk(t)
		d.write("first.csv", "id,"+headings[0]+","+headings[1]+"\na,4,5\n")
		d.write("swapped.csv", "id,"+headings[1]+","+headings[0]+"\nb,5,4\n")
		d.loads("--strict", "CLEANED", "first.csv")
		d.refuses(1, "only because of its place", "load", "--strict", "--append", "CLEANED", "swapped.csv")
		d.contains(d.loads("--append", "CLEANED", "swapped.csv"), "the heading")

		// Attributes that have the very headings are matched by those.
		d.do("shell", "-c", `create array exact <id:string, "`+headings[0]+`":int64, "`+headings[1]+`":int64>[row=0:*]`)
		d.loads("--strict", "--append", "exact", "swapped.csv")
		d.equal(d.csv(`select "`+headings[0]+`" as first from exact`), "first\n4\n")
		d.refuses(1, "does not add to exact", "load", "--strict", "--append", "Exact", "first.csv")
	}
}
