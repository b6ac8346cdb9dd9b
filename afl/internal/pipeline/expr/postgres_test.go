package expr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testpg"
)

// awkwardColumns are the columns that the expressions in testdata/postgres.txt read, with the values that their cells draw on.
var awkwardColumns = []struct {
	names, postgresType string
	typ                 array.Type
	values              string
}{
	{"i n", "int8", array.Int64, "0|1|-1|2|7|-7|1000|3037000500|4611686018427387904|9223372036854775807|-9223372036854775808"},
	{"j", "int4", array.Int32, "0|1|-1|46341|2147483647|-2147483648"},
	{"k l", "int4", array.Int32, "0|1|2|3|-1|-2|5|12|31"},
	{"i8", "int2", array.Int8, "0|1|-1|127|-128"},
	{"d e", "float8", array.Double, "0|1|-1|0.5|1.5|2.5|-2.5|1.005|0.1|1000|1e15|1e300|NaN|Infinity|-Infinity"},
	{"x", "float8", array.Double, "0|1.005|2.675|-0.5|0.29|2.5|1234.5678|-99.995"},
	{"f", "float4", array.Float, "0|0.1|2.5|-3|3e38|NaN"},
	{"s p", "text", array.String, `|a|ab|abab|Ab cD| a |a,b,,c|5 µm|%|a%|_b|a\|a\%|12|2.5|true`},
	{"b c", "bool", array.Bool, "true|false"},
	{"t u", "timestamp", array.Datetime, "2020-01-31 12:30:45|2020-02-29|2021-01-03 23:59:59|1969-12-31 23:00:01|2000-01-01|2021-03-14 02:30:00|2021-11-07 01:30:00"},
	{"z", "timestamptz", array.DatetimeTZ, "2020-01-31 02:30:45+09|2021-03-13 07:30:00+00|2021-11-07 05:30:00+00|2021-11-07 06:30:00+00|1999-12-31 23:59:59-05"},
	{"chr", "text", array.Int64, "chr2|chr10|chrM"},
}

var awkwardLabels = array.NewLabels(map[int64]string{0: "chr2", 1: "chr10", 2: "chrM"})

func postgresCases(t testing.TB) (cases []string) {
	text, err := os.ReadFile("testdata/postgres.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != "" {
			cases = append(cases, strings.Split(strings.TrimSpace(line), " ; ")...)
		}
	}
	return cases
}

// awkwardCells makes the same random cells as a batch and as PostgreSQL's table cells.
func awkwardCells(t *testing.T, conn *pgx.Conn) (*testScope, *chunk.Batch) {
	rng, scope, b := rand.New(rand.NewPCG(1, 1)), newScope(), &chunk.Batch{Len: 120}
	scope.columns = nil
	declarations, rows := []string{"id serial"}, make([]string, b.Len)
	for _, c := range awkwardColumns {
		for name := range strings.FieldsSeq(c.names) {
			column, v := Column{Name: name, Type: c.typ, Nullable: true}, chunk.Vector{Type: c.typ}
			for row := range rows {
				text := oneOf(rng, strings.Split(c.values, "|")...)
				value, _ := pgtext.Parse(c.typ, text)
				if name == "chr" {
					column.Labels = awkwardLabels
					value.Int, _ = awkwardLabels.Number(text)
				}
				text = "$$" + text + "$$"
				if rng.IntN(12) == 0 {
					value, text = array.Value{Null: oneOf[uint8](rng, 1, 4)}, "null"
				}
				v.AppendValue(value)
				rows[row] += ", " + text
			}
			scope.columns, b.Cols, declarations = append(scope.columns, column), append(b.Cols, v), append(declarations, name+" "+c.postgresType)
		}
	}
	// The function gives each cell's text or its error, so that one failure does not hide the other cells.
	_, err := conn.Exec(t.Context(), `create table cells (`+strings.Join(declarations, ", ")+`);
		insert into cells values (default`+strings.Join(rows, "), (default")+`);
		create function outcome(expression text, cell int) returns text language plpgsql as $body$
		declare result text;
		begin
			execute format('select coalesce((%s)::text, ''<null>'') from cells where id = %s', expression, cell) into result;
			return result;
		exception when others then return 'error ' || sqlstate;
		end $body$`)
	if err != nil {
		t.Fatal(err)
	}
	return scope, b
}

func TestAgainstPostgres(t *testing.T) {
	conn := testpg.Start(t)
	scope, b := awkwardCells(t, conn)
	for _, zone := range []string{"UTC", "America/New_York"} {
		if _, err := conn.Exec(t.Context(), "set timezone = '"+zone+"'"); err != nil {
			t.Fatal(err)
		}
		scope.zone = pgtext.ZoneNamed(zone)
		for _, text := range postgresCases(t) {
			if zone != "UTC" && !strings.Contains(text, "z") {
				continue
			}
			var want []string
			if err := conn.QueryRow(t.Context(), "select array_agg(outcome($1, id) order by id) from cells", text).Scan(&want); err != nil {
				t.Fatal(err)
			}
			if want[0] == "error "+sqlerr.Syntax {
				t.Errorf("PostgreSQL cannot parse %s", text)
			}
			if fault := departure(t, scope, text, b, want); fault != "" {
				t.Errorf("%s, in %s: %s", text, zone, fault)
			}
		}
	}
}

// departure says how an expression differs from PostgreSQL's outcomes: for a cell alone, or in a batch of all that do not fail.
func departure(t *testing.T, scope *testScope, text string, b *chunk.Batch, want []string) string {
	e, bindErr := scope.bind("pg((" + text + ")::text)")
	outcomes := func(cells ...int32) (all []string) {
		var some chunk.Batch
		some.Gather(b, cells)
		v, err := (*chunk.Vector)(nil), bindErr
		if err == nil {
			v, err = e.NewEvaluator().Eval(&some)
		}
		for i := range cells {
			switch {
			case err != nil:
				all = append(all, "error "+sqlerr.Code(err))
			case v.IsNull(i):
				all = append(all, "<null>")
			default:
				all = append(all, v.Text(i))
			}
		}
		return all
	}
	var sound []int32
	for cell := range int32(b.Len) {
		if got := outcomes(cell)[0]; !sameOutcome(got, want[cell]) {
			var inputs []string
			if bindErr == nil {
				e.Columns(func(c int) { inputs = append(inputs, b.Cols[c].Value(int(cell)).String()) })
			}
			return fmt.Sprintf("of %v gave %q (%v); want %q", inputs, got, bindErr, want[cell])
		}
		if !strings.HasPrefix(want[cell], "error ") {
			sound = append(sound, cell)
		}
	}
	for i, got := range outcomes(sound...) {
		if !sameOutcome(got, want[sound[i]]) {
			return fmt.Sprintf("in a batch, cell %d gave %q; want %q", sound[i], got, want[sound[i]])
		}
	}
	if uncast, err := scope.bind("pg(" + text + ")"); err == nil && len(sound) > 0 {
		var some chunk.Batch
		some.Gather(b, sound)
		if err := checkConsistent(t, uncast, &some); err != nil {
			return err.Error()
		}
	}
	return ""
}

// sameOutcome allows for a numeric's trailing zeros, and for the last bits of a function of reals.
func sameOutcome(got, want string) bool {
	x, xErr := strconv.ParseFloat(got, 64)
	y, yErr := strconv.ParseFloat(want, 64)
	return got == want || xErr == nil && yErr == nil && strings.Contains(got+want, ".") && math.Abs(x-y) <= 1e-13*math.Abs(y)
}
