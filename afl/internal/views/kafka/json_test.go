package kafka

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"arrayd/afl/internal/pipeline/plan"
)

// checkJSONFields compares jsonFields with the library's decoding of the whole object.
func checkJSONFields(t *testing.T, record string) (isObject bool) {
	columns := []plan.Column{{Name: "a"}, {Name: `b"`}, {Name: "é"}}
	var object map[string]json.RawMessage
	isObject = json.Unmarshal([]byte(record), &object) == nil && object != nil
	want := make([]*string, len(columns))
	for c, column := range columns {
		if raw, ok := object[column.Name]; ok && json.Unmarshal(raw, &want[c]) != nil {
			want[c] = new(string(raw))
		}
	}
	if got, err := jsonFields([]byte(record), columns); (err == nil) != isObject || isObject && !reflect.DeepEqual(got, want) {
		gotText, _ := json.Marshal(got)
		wantText, _ := json.Marshal(want)
		t.Fatalf("%q gives %s, %v; want %s", record, gotText, err, wantText)
	}
	return isObject
}

func randomJSON(rng *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	space := func() string { return pick("", "", " ", "\r\n\t") }
	var items []string
	switch kind := rng.IntN(4); {
	case depth == 0 || depth < 3 && kind == 0:
		for range rng.IntN(5) {
			items = append(items, space()+pick(`"a"`, `"\u0061"`, `"A"`, `"b\""`, `"é"`, `"\u00e9"`, `""`)+space()+":"+space()+randomJSON(rng, depth+1)+space())
		}
		return "{" + strings.Join(items, ",") + space() + "}"
	case depth < 3 && kind == 1:
		for range rng.IntN(3) {
			items = append(items, space()+randomJSON(rng, depth+1))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return pick("null", `"null"`, "true", "-1.5e+3", "0", `""`, `"\\"`, `"\\\""`, `"},:[ "`, `"\ud83d\ude00\n"`, `"\ud83d"`)
}

func TestJSONFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		record := " " + randomJSON(rng, 0) + "\n"
		if !checkJSONFields(t, record) {
			t.Fatalf("%q is no object", record)
		}
		if at := rng.IntN(len(record)); utf8.ValidString(record[:at] + record[at+1:]) {
			checkJSONFields(t, record[:at]+record[at+1:])
		}
		checkJSONFields(t, randomJSON(rng, 1))
	}
}

func FuzzJSONFields(f *testing.F) {
	f.Add(`{"a": [1, {"a": "]"}], "b\"": null}`)
	f.Fuzz(func(t *testing.T, record string) {
		if utf8.ValidString(record) { // as ParseRow has made sure
			checkJSONFields(t, record)
		}
	})
}
