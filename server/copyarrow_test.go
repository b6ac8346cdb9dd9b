package server

import (
	"fmt"
	"testing"
)

func TestArrowGoesOutAndComesBack(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("store(filter(apply(build(<v:float>[t coords double(0.5 to 2 by 0.5); x=1:3], t * x), s, iif(x = 2, null, string(x))), v <> 3), A)")
	for _, options := range []string{"", ", DENSE"} {
		c.must("store(filter(A, false), B)")
		check(t, c.copyIn("COPY B FROM STDIN (FORMAT arrow"+options+")", c.copyOut("COPY A TO STDOUT (FORMAT arrow"+options+")")))
		equal(t, options, c.simple("scan(B)"), c.simple("scan(A)"))
	}
}

func TestADenseResultHasNoCoordinatesForEachCell(t *testing.T) {
	const cells = 100 * 1000
	size := len(start(t, Options{}).connect().copyOut("COPY (build(<v:float>[i=1:100; j=1:1000], i + j)) TO STDOUT (FORMAT arrow, DENSE)"))
	if size > 4*cells+cells/10 {
		t.Errorf("%d floats took %d bytes", cells, size)
	}
}

func TestTheServersOwnAnswerCannotBeDense(t *testing.T) {
	c := start(t, Options{}).connect()
	equal(t, "the error", c.simple("COPY (SELECT set_config('jit', 'on', false)) TO STDOUT (FORMAT arrow, DENSE)"), "0A000")
}

func TestArrowIsCheckedAgainstTheArray(t *testing.T) {
	c := start(t, Options{}).connect()
	c.must("create array A <a:int8 not null, b:int64 not null default 7>[i=0:9]")
	stream := func(query, options string) string {
		return c.copyOut("COPY (" + query + ") TO STDOUT (FORMAT arrow" + options + ")")
	}
	const statement = "COPY A FROM STDIN (FORMAT arrow)"
	sound := stream("SELECT 5.0 AS a, 1 AS i", "")
	for data, want := range map[string]string{
		stream("SELECT 1 AS i, 300 AS a", ""):          "row 1, column a",
		stream("SELECT 1 AS i, NULL AS a", ""):         "cannot be null",
		stream("SELECT 1 AS i, 1 AS z", ""):            "A has no dimension or attribute z",
		stream("SELECT 1 AS a", ""):                    "dimensions of A",
		stream("build(<a:int8>[i=0:9], 1)", ", DENSE"): "needs the option DENSE",
		sound[:len(sound)-8]:                           "cut short",
		sound + sound:                                  "data after its end",
		"ARROW1\x00\x00" + sound:                       "Feather file",
	} {
		contains(t, fmt.Sprint(c.copyIn(statement, data)), want)
	}
	check(t, c.copyIn(statement, sound))
	equal(t, "the one load that was sound", c.simple("scan(A)"), "1|5|7")
	equal(t, "DENSE with another format", c.simple("COPY A TO STDOUT (FORMAT csv, DENSE)"), "0A000")
}
