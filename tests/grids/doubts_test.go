package grids_test

import (
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

func TestLikelySlipsDrawANotice(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(build(<v:double>[lat coords double(10, 0, -10); lon coords double(0 to 350 by 10)], lat + lon), A)")
	for query, want := range map[string]string{
		"slice(A, lon, nearest(-140))":                                              "outside the coords of lon",
		"slice(A, lat, nearest(-21))":                                               "outside the coords of lat",
		"slice(A, lat, nearest(19))":                                                "",
		"slice(A, lon, nearest(359))":                                               "",
		"subarray(A, null, -100, null, -80)":                                        "outside the coords of lon",
		"between(A, 5, null, -5, null)":                                             "in the wrong order",
		"subarray(A, null, 200, null, 100)":                                         "in the wrong order",
		"between(A, 20, null, null, null)":                                          "outside the coords of lat",
		"between(A, -30, null, -20, null)":                                          "outside the coords of lat",
		"between(A, -30, -100, 30, 0)":                                              "",
		"between(A, 1, null, 2, null)":                                              "",
		"interpolate(A, <x:bool>[latitude coords double(5); lon coords double(5)])": "no dimension latitude",
		"interpolate(A, <x:bool>[lon coords double(5)])":                            "",
	} {
		if got := strings.Join(db.Must(query).Notices, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s draws the notices %q, want %q", query, got, want)
		}
	}
}

func TestMessagesLeaveOutCoords(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	_, err := db.Try("svd(build(<v:double properties (units = 'K')>[x coords double(12.5, 13, 17)], 1), 'values')")
	if err == nil || !strings.Contains(err.Error(), "[x=0:2") || strings.Contains(err.Error(), "12.5") {
		t.Errorf("got the error %v", err)
	}
}
