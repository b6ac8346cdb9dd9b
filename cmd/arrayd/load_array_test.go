package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"arrayd/internal/testing/testenv"
)

const allTypes = "<b:bool,c:char,i8:int8,i16:int16,i32:int32,i64:int64,u8:uint8,u16:uint16,u32:uint32,u64:uint64," +
	"f:float,d:double,s:string,bytes:binary,t:datetime,tz:datetimetz>"

func TestEveryTypeGoesThroughEachFormat(t *testing.T) {
	d := newDesk(t)
	const rows = "i,b,c,i8,i16,i32,i64,u8,u16,u32,u64,f,d,s,bytes,t,tz\n" +
		`-5,TRUE,x,-128,-32768,-2147483648,-9223372036854775808,255,65535,4294967295,18446744073709551615,0.1,-Infinity,"a,""b""` + "\n" +
		`é",\x00ff,1969-12-31 23:59:59,2020-01-02 01:04:05+00` + "\n" +
		"7,,,,,,,,,,,,,,,,\n"
	d.write("a.csv", rows)
	d.do("load", "--dims", "i", "--schema", allTypes, "A", "a.csv")
	for _, name := range []string{"b.csv", "b.tsv.gz", "b.parquet"} {
		d.do("export", "-o", name, "A")
		d.do("load", "--replace", "--dims", "i", "--schema", allTypes, "B", name)
		d.equal(d.do("export", "B"), rows)
	}
	d.do("load", "--dims", "i", "C", "b.parquet")
	d.contains(d.csv("show(C)"), strings.Replace(allTypes, "c:char", "c:string", 1)+" [i=-5:*")
}

func TestAppendReplaceAndFailure(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "name,v\na,1.5\n")
	d.write("b.csv", "V;Name\n2;b\n")
	d.write("twice.csv", "i,v\n1,1\n1,2\n")
	d.write("bad.csv", "name,v\n"+strings.Repeat("c,3\n", 50_000)+"d,x\n")
	d.do("load", "A", "a.csv")
	d.refuses(1, "--append or --replace", "load", "A", "a.csv")
	d.typing(d.read("b.csv")).do("load", "--append", "--format", "csv", "A", "-")
	d.refuses(1, `bad.csv:50002: column v: "x" is not a valid double`, "load", "--append", "A", "bad.csv")
	d.refuses(1, "the file has no column name", "load", "--append", "A", "twice.csv")
	d.refuses(1, "cell", "load", "--replace", "--dims", "i", "A", "twice.csv")
	d.refuses(1, "bad.csv:50002", "load", "--schema", "<v:int8>", "B", "bad.csv")
	d.equal(d.csv("project(list(), name); scan(A)"), "No,name\n0,A\nrow,name,v\n0,a,1.5\n1,b,2\n")

	d.do("load", "--replace", "A", "a.csv")
	d.equal(d.csv("op_count(A@2); op_count(A@3)"), "i,count\n0,2\ni,count\n0,1\n")
	d.do("load", "--replace", "A", "b.csv")
	d.equal(d.csv("project(list(), name); scan(A)"), "No,name\n0,A\nrow,V,Name\n0,2,b\n")
}

func TestAnAppendThatWouldReplaceRowsSaysSo(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "v\n8\n9\n")
	d.write("numbered.csv", "row,v\n0,7\n")
	d.do("load", "A", "a.csv")
	d.refuses(1, "rows of A with the same numbers are replaced", "load", "--append", "--strict", "A", "numbered.csv")
	d.do("load", "--append", "--strict", "--dims", "row", "A", "numbered.csv")
	d.do("export", "-o", "b.parquet", "SELECT v FROM A")
	d.do("load", "--append", "--strict", "A", "b.parquet")
	d.equal(d.csv("scan(A)"), "row,v\n0,7\n1,9\n2,7\n3,9\n")
}

func TestRegionsOfSeveralSamplesInOneFileAreNoticed(t *testing.T) {
	d := newDesk(t)
	d.write("all.tsv", "sid\tchr\tleft\tright\n1\tchr1\t5\t9\n2\tchr1\t6\t9\n")
	_, _, stderr := d.try("load", "--format", "bed", "D", "all.tsv")
	d.contains(stderr, "a file is one sample")
}

func TestAppendsAtOnceKeepEveryRow(t *testing.T) {
	client, _, stop := newDesk(t).served()
	defer stop()
	var loads sync.WaitGroup
	for n := range 8 {
		loads.Go(func() {
			for range 2 { // the first finds no array
				rows := "n\n" + strings.Repeat(fmt.Sprintln(n), 100)
				if status, _, stderr := client.typing(rows).try("load", "--append", "--format", "csv", "A", "-"); status != 0 {
					t.Error(stderr)
				}
			}
		})
	}
	loads.Wait()
	client.equal(client.csv("aggregate(apply(A, r, row), count(*), sum(n), max(r))"), "i,count,n_sum,r_max\n0,1600,5600,1599\n")
}

func TestATableIsNotAppendedBesideADataset(t *testing.T) {
	d := newDesk(t)
	d.write("a.bed", "chr1\t1\t2\n")
	d.write("more.csv", "file,cell\na.bed,K562\n")
	d.do("load", "D", "a.bed")
	d.refuses(1, "--meta", "load", "--append", "D", "more.csv")
}

func TestNumPyAndPandas(t *testing.T) {
	d := newDesk(t)
	python := testenv.Program(t, "/usr/bin/python3")
	d.outside(python, "-c", `import numpy as np
np.save("a.npy", np.asfortranarray(np.arange(-12, 12).reshape(2, 3, 4).astype(">i2")))`)
	d.do("load", "--dims", "z,y,x", "A", "a.npy")
	d.equal(d.csv("between(A, 1, 0, 2, 1, 0, 2)"), "z,y,x,value\n1,0,2,2\n")
	d.do("export", "-o", "b.npy", "A")
	d.do("export", "-o", "gaps.npy", "filter(build(<v:float>[i=1:2:0:1; j=5:7:0:2], i + j / 2.0), j <> 6)")
	d.do("export", "-o", "t.csv", `apply(build(<v:double>[i=0:1], iif(i = 0, null, 0.1)), ok, i = 0, s, 'a,"\n')`)
	d.equal(d.outside(python, "-c", `import numpy as np, pandas as pd
print(np.array_equal(np.load("a.npy"), np.load("b.npy")), np.load("b.npy").dtype)
print(np.load("gaps.npy").tolist(), np.load("gaps.npy").dtype)
print(pd.read_csv("t.csv").values.tolist())`), `True int16
[[3.5, nan, 4.5], [4.5, nan, 5.5]] float32
[[0, nan, True, 'a,"\n'], [1, 0.1, False, 'a,"\n']]
`)
}
