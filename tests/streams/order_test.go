package streams_test

import (
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// The first release accepted these views, so they are still created, except in strict mode.
func TestViewThatMayDifferFromItsQueryGetsANotice(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(rows((1, 'a'), (1, 'b'), (2, 'c'), names:(j, name)), J); create stream S <k:int64, ts:int64> with (time = ts)")
	const onRight, onLeft = "equi_join(J, S, left_names:j, right_names:k)", "equi_join(S, J, left_names:k, right_names:j)"
	for definition, mayDiffer := range map[string]bool{
		"as aggregate(" + onRight + ", sum(name))":                       true,
		"with (range = 100) as aggregate(" + onRight + ", sum(name))":    true,
		"as aggregate(cross_join(J, S), sum(name))":                      true,
		"as redimension(" + onRight + ", <name:string>[ts=0:99], false)": true,
		"as redimension(" + onRight + ", <name:string>[j=0:9; n=0:*])":   true,
		"as aggregate(" + onLeft + ", sum(name))":                        false,
		"as aggregate(" + onRight + ", sum(ts))":                         false,
		"as redimension(" + onRight + ", <name:string>[ts=0:99])":        false,
		"with (range = 100) as aggregate(cross_join(J, S), sum(name))":   false,
	} {
		create := "create continuous view V " + definition
		db.Client.Strict = true
		if _, err := db.Try(create); (err != nil) != mayDiffer {
			t.Fatalf("in strict mode, %s gives the error %v", create, err)
		}
		db.Client.Strict = false
		if mayDiffer {
			if notices := db.Must(create).Notices; len(notices) != 1 || !strings.Contains(notices[0], "can differ from its query") {
				t.Errorf("%s gives the notices %q", create, notices)
			}
		}
		db.Must("drop continuous view V")
	}
}
