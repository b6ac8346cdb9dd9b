package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

func init() {
	suites["dense"] = suite{"an 8192 by 8192 array of doubles, beside NumPy (/usr/bin/python3) and DuckDB", raceDense}
}

//go:embed dense.py
var numpyScript string

const side = 8192

// noise is a pseudo-random double for cell i, j that all three systems compute alike:
// two rounds of squaring modulo a prime. It takes a seed.
func noise(seed uint64) string {
	round := func(x string) string { return fmt.Sprintf("((%s * %[1]s + 12345) %% 2147483647)", x) }
	return round(round(fmt.Sprintf("(i * %d + j + %d)", side, 1e9+seed%10*1e8))) + " / 2147483647e0"
}

// squares reduces a result's attribute v to a checksum.
func squares(afl string) string { return "aggregate(apply(" + afl + ", square, v * v), sum(square))" }

var denseQueries = []query{
	{"between", "aggregate(between(A, 2048, 2048, 6143, 6143), sum(v))", "select sum(v) from A where i between 2048 and 6143 and j between 2048 and 6143"},
	{"aggregate by row", squares("aggregate(A, sum(v) as v, i)"), "select sum(v * v) from (select sum(v) v from A group by i)"},
	{"aggregate by column", squares("aggregate(A, sum(v) as v, j)"), "select sum(v * v) from (select sum(v) v from A group by j)"},
	{"regrid 8 by 8", squares("regrid(A, 8, 8, avg(v) as v)"), "select sum(v * v) from (select avg(v) v from A group by i >> 3, j >> 3)"},
	{
		"window 3 by 3", squares("window(A, 1, 1, 1, 1, avg(v) as v)"),
		`select sum(v * v) from (select sum(s) over down / sum(n) over down v
			from (select i, j, sum(v) over across s, count(*) over across n from A
				window across as (partition by i order by j rows between 1 preceding and 1 following))
			window down as (partition by j order by i rows between 1 preceding and 1 following))`,
	},
	{
		"transpose", "aggregate(apply(cast(transpose(A), <v:double>[r=0:8191; c=0:8191]), weighted, v * r), sum(weighted))",
		"select sum(v * r) from (select j r, i c, v from A)",
	},
	{"join", "aggregate(apply(join(A, B), product, A.v * B.v), sum(product))", "select sum(A.v * B.v) from A join B using (i, j)"},
}

func raceDense(b *bench) error {
	numpy, err := b.measureNumpy()
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	peer, err := b.openDuck()
	if err != nil {
		return err
	}
	defer peer.close()
	for i, name := range []string{"A", "B"} {
		v := noise(b.seed + uint64(i))
		_, err := s.ask(fmt.Sprintf("store(build(<v:double>[i=0:%d; j=0:%[1]d], %s), %s)", side-1, v, name))
		err = errors.Join(err, peer.do(fmt.Sprintf(
			"create table %s as select i::int i, j::int j, %s v from (select range // %d i, range %% %[3]d j from range(%[3]d * %[3]d)); checkpoint", name, v, side)))
		if err != nil {
			return err
		}
	}
	bytes, err := bytesIn(s.data)
	printHeading(fmt.Sprintf("dense, %.3f bytes a cell", bytes/(2*side*side)), "arrayd", "peer")
	for _, q := range denseQueries {
		if err == nil {
			err = errors.Join(b.chase(q.name+", NumPy", s.query(q.afl), numpy[q.name]), b.race(q.name+", DuckDB", s.query(q.afl), peer.query(q.sql)))
		}
	}
	return err
}

func (b *bench) measureNumpy() (map[string]measured, error) {
	return measureInPython(b.python3(numpyScript, noise(b.seed), noise(b.seed+1), fmt.Sprint(b.runs)))
}

// python3 returns the command that runs a script in the system's Python.
func (b *bench) python3(script string, args ...string) *exec.Cmd {
	python := b.command("/usr/bin/python3", append([]string{"-c", script}, args...)...)
	python.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") }) // they can slow it
	return python
}

// measureInPython runs a script that prints the time and the checksum of each of its tasks.
func measureInPython(python *exec.Cmd) (map[string]measured, error) {
	out, err := output(python)
	if err != nil {
		return nil, err
	}
	var results map[string]struct{ Seconds, Checksum float64 }
	err = json.Unmarshal(out, &results)
	all := map[string]measured{}
	for name, r := range results {
		all[name] = measured{time: time.Duration(r.Seconds * float64(time.Second)), answer: answer{{r.Checksum}}}
	}
	return all, err
}
