package standby

import (
	"testing"

	"arrayd/internal/sqlerr"
)

func TestTransactionsAndAStandby(t *testing.T) {
	p := newPair(t, "--standby")
	writer, reader, watcher := connect(t, p.primary.URL()), connect(t, p.other.URL()), connect(t, p.other.URL())
	const sums = "select sum(v) from A; select count(*) from B"
	writer.must("store(build(<v:int64>[i=0:9], 1), A); store(A, B)")
	watcher.await(sums, "10\n10")
	reader.await("begin isolation level serializable; "+sums, "10\n10")

	writer.must("begin isolation level serializable; insert(build(<v:int64>[i=0:0], 2), A); remove(B); store(build(<v:int64>[i=1:400000], random()), B)")
	connect(t, p.primary.URL()).must("insert(project(apply(filter(A, i = 9), w, 3), w), A)")
	writer.must("commit")
	watcher.await(sums, "13\n400000")
	reader.await(sums, "10\n10")
	reader.refuses("remove(A)", sqlerr.ReadOnly)

	// The old primary's open transaction is lost with it.
	writer.must("begin isolation level serializable; remove(A)")
	watcher.must("promote")
	if _, err := writer.try("commit"); err == nil {
		t.Error("a deposed primary has committed a transaction")
	}
	watcher.await("begin isolation level serializable; delete(B, i > 5); commit; "+sums+"; check database", "13\n5")
}
