package genomics

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
)

// watchNames has two operands send one notice if they turn out to spell a chromosome
// differently, as 1 and chr1, since they would then silently share nothing.
func watchNames(a, b *operand, notify func(string)) {
	respelled := respelledIn(a.labels)
	if len(respelled) == 0 {
		return
	}
	a.respelled, b.respelled = respelled, respelled
	var mu sync.Mutex
	var told bool
	// For each operand, the spellings it has used for each chromosome that it has shown.
	spellings := [2]map[string][]string{{}, {}}
	labels, texts := a.labels, [2]string{a.text, b.text}
	watcher := func(side int) func(int64) {
		return func(chr int64) {
			name := labels.Text(chr)
			common := chromosome.UCSC(name)
			mu.Lock()
			defer mu.Unlock()
			if !slices.Contains(spellings[side][common], name) {
				spellings[side][common] = append(spellings[side][common], name)
			}
			if others := spellings[1-side][common]; len(others) > 0 && !slices.Contains(others, name) && !told {
				told = true
				names := [2]string{others[0], others[0]}
				names[side] = name
				notify(fmt.Sprintf("%s calls a chromosome %s and %s calls it %s; different names never match. Load one of them again with --chr-style.",
					texts[0], names[0], texts[1], names[1]))
			}
		}
	}
	a.alsoTell(watcher(0))
	b.alsoTell(watcher(1))
}

// alsoTell adds a function to those that are told of o's chromosomes. An operand may be compared with several others.
func (o *operand) alsoTell(saw func(chr int64)) {
	earlier := o.saw
	o.saw = func(chr int64) {
		if earlier != nil {
			earlier(chr)
		}
		saw(chr)
	}
}

// newNameWatcher returns a function for one worker, which reports each chromosome in o's batches the first time it comes.
func (o operand) newNameWatcher() func(*chunk.Batch) {
	seen := map[int64]bool{}
	return func(in *chunk.Batch) {
		for from := 0; o.saw != nil && from < in.Len; from = runEnd(in, from, region.Chr) {
			if chr := in.Cols[region.Chr].Int(from); o.respelled[chr] && !seen[chr] {
				seen[chr] = true
				o.saw(chr)
			}
		}
	}
}

// respellings is the chromosomes that have another spelling among the same labels.
type respellings struct {
	labels      weak.Pointer[array.Labels]
	chromosomes map[int64]bool
}

// lastRespellings spares each statement a pass over all the labels, which seldom change and may be millions.
var lastRespellings atomic.Pointer[respellings]

// respelledIn returns the chromosomes that have two spellings, such as both 1 and chr1. Mostly there are none.
func respelledIn(labels *array.Labels) map[int64]bool {
	if last := lastRespellings.Load(); last != nil && last.labels.Value() == labels {
		return last.chromosomes
	}
	numbers := map[string][]int64{}
	for _, name := range labels.Texts() {
		if common := chromosome.UCSC(name); common != name {
			number, _ := labels.Number(name)
			numbers[common] = append(numbers[common], number)
		}
	}
	found := &respellings{labels: weak.Make(labels), chromosomes: map[int64]bool{}}
	for common, alike := range numbers {
		if number, known := labels.Number(common); known {
			alike = append(alike, number)
		}
		for i := 0; len(alike) > 1 && i < len(alike); i++ {
			found.chromosomes[alike[i]] = true
		}
	}
	lastRespellings.Store(found)
	return found.chromosomes
}
