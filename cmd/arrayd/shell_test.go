package main

import (
	"strings"
	"testing"
)

func TestScripts(t *testing.T) {
	d := newDesk(t)
	d.write("setup.afl", "\ufeffcreate array A <s:string not null, v:double>\r\n  [i=0:9; j=0:*]; -- a; comment\r\n")
	d.write("my rows.csv", "i,j,s,v\n1,2,\"a;\n\\q\",1.5\n3,4,\x1b[2J,\n")
	d.equal(d.typing(`\i setup.afl
\copy A from 'my rows.csv' csv header
filter(A,
  s <> ';
\q'); \x
\o record.txt
between(A, 3, 4, 3, 4);
\o
\x off
\d
\d A
\copy (project(A, v)) to out.tsv
\q
never run`).do("shell"), `CREATE ARRAY
COPY 2
 i | j |    s    |  v
---+---+---------+-----
 1 | 2 | a;\n\q  | 1.5
 3 | 4 | \x1b[2J |
(2 rows)

Expanded display is on.
Expanded display is off.
 name | dimensions | attributes
------+------------+------------
 A    | i, j       | s, v
(1 row)

 column |   kind    |  type  | range |  notes
--------+-----------+--------+-------+----------
 i      | dimension | int64  | 0:9   |
 j      | dimension | int64  | 0:*   |
 s      | attribute | string |       | not null
 v      | attribute | double |       |
(4 rows)

COPY 2
`)
	d.equal(d.read("record.txt"), "-[ RECORD 1 ]-\ni | 3\nj | 4\ns | \\x1b[2J\nv | \n(1 row)\n\n")
	d.equal(d.read("out.tsv"), "1\t2\t1.5\n3\t4\t\\N\n")

	d.typing("5,6,x,7\n").do("shell", "-c", "COPY A FROM STDIN csv")
	d.equal(d.csv("COPY (between(A, 5, 0, 5, 9)) TO STDOUT"), "5\t6\tx\t7\n")
	d.equal(d.csv(`op_count(A) \watch 0.001 2`), strings.Repeat("i,count\n0,3\n", 2))
	d.contains(d.do("shell", "-c", `\h between`, "-c", `\timing`, "-c", `\?`), "between(", "Example:", `\watch [SECONDS`, "Time: ")
}

func TestAScriptStopsAtItsFirstErrorWithACaret(t *testing.T) {
	d := newDesk(t)
	d.write("a.afl", "store(build(<v:int64>[i=0:1], i), A);\n\nfilter(A,\n\t'废' = 'x' or vv > 0);\nremove(A);\n")
	d.refuses(1, "a.afl:3: ERROR:  ", "shell", "--csv", "-c", "\\i a.afl")
	d.refuses(1, "\nLINE 2:  '废' = 'x' or vv > 0)\n                       ^\n", "shell", "-f", "a.afl")
	d.equal(d.csv("op_count(A)"), "i,count\n0,2\n")

	d.write("loop.afl", `\i loop.afl`)
	d.refuses(1, "more than 32 deep", "shell", "-f", "loop.afl")
	d.refuses(1, `there is no command \z`, "shell", "-c", `\z`)
	d.typing("COPY A FROM STDIN;\n").refuses(1, `use \copy`, "shell")
	d.refuses(1, "must end in .png or .svg", "shell", "-c", `\plot a.jpg A`)
	d.refuses(1, "returns no cells", "shell", "-c", `\plot remove(A)`)
	d.contains(d.do("shell", "-c", `\plot A`, "-c", `\plot a.svg A`), "v by i", "Wrote a.svg")
}
