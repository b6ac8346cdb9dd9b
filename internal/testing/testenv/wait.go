package testenv

import (
	"testing"
	"time"
)

// Patience bounds every wait. It tells a hang from progress, and says nothing of speed.
// On a starved machine the last of 200 sorts waits a second for each before it.
const Patience = 5 * time.Minute

// Check ends a test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until attempt has nothing to complain of.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			Check(t, err)
			return
		}
	}
}
