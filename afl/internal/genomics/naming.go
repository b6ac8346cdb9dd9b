package genomics

import (
	"fmt"
	"sync"

	"arrayd/internal/chromosome"
)

// watchNames has two operands send one notice if they turn out to spell a chromosome
// differently, as 1 and chr1, since they would then silently share nothing.
func watchNames(a, b *operand, notify func(string)) {
	var mu sync.Mutex
	var told bool
	// For each operand, the spelling it used for each chromosome that it has shown.
	spellings := [2]map[string]string{{}, {}}
	labels, texts := a.labels, [2]string{a.text, b.text}
	watcher := func(side int) func(int64) {
		return func(chr int64) {
			name := labels.Text(chr)
			common := chromosome.UCSC(name)
			mu.Lock()
			defer mu.Unlock()
			spellings[side][common] = name
			if other, shown := spellings[1-side][common]; shown && other != name && !told {
				told = true
				notify(fmt.Sprintf("%s calls a chromosome %s and %s calls it %s; different names never match. Load one of them again with --chr-style.",
					texts[0], spellings[0][common], texts[1], spellings[1][common]))
			}
		}
	}
	a.saw, b.saw = watcher(0), watcher(1)
}
