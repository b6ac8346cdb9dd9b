package kafka

import (
	"strconv"
	"strings"
	"testing"
)

func TestCSVFields(t *testing.T) {
	for line, want := range map[string]string{
		`1,,"", a `:          `"1" null "" " a "`,
		"\"a,\"\"\r\nb\",":   `"a,\"\nb" null`,
		``:                   "refused",
		"1,2\n3,4":           "refused",
		`5",6`:               "refused",
		`"open`:              "refused",
		`"closed" and more,`: "refused",
	} {
		fields, err := csvFields(line)
		var got []string
		for _, field := range fields {
			if field == nil {
				got = append(got, "null")
			} else {
				got = append(got, strconv.Quote(*field))
			}
		}
		if err != nil {
			got = []string{"refused"}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}
