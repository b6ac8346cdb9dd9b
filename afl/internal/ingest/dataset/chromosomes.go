package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

// errNewChromosomes ends an attempt that needs the lock on the chromosomes and lacks it.
var errNewChromosomes = errors.New("the load has new chromosomes")

var chromosomesSchema = array.Schema{
	Attrs: []array.Attribute{{Name: "name", Type: array.String}},
	Dims:  []array.Dimension{{Name: "chr", High: array.MaxCoordinate, Chunk: 1 << 16}},
}

// numberChromosomes finds the number of each of the upload's chromosomes. New ones get
// the next numbers, in natural order.
func (l *load) numberChromosomes(mayAdd bool) error {
	// Only whole chromosomes have another spelling, so these stay few however many scaffolds there are.
	var respellable []string
	spellings := map[string]int64{}
	for _, name := range l.chromosomes {
		if other := otherSpelling(name); other != name {
			respellable, spellings[other] = append(respellable, name), 0
		}
	}
	highest, err := l.findChromosomes(spellings)
	if err != nil {
		return err
	}
	var added []int
	for i, number := range l.chromosomeNumbers {
		if number != 0 {
			continue
		}
		if !mayAdd {
			return errNewChromosomes
		}
		added = append(added, i)
	}
	slices.SortFunc(added, func(a, b int) int { return chromosome.Compare(l.chromosomes[a], l.chromosomes[b]) })
	for i, index := range added {
		l.chromosomeNumbers[index] = highest + 1 + int64(i)
	}
	if err := l.addChromosomes(added); err != nil {
		return err
	}
	return l.warnOfSpellings(respellable, func(name string) int64 {
		if index, inLoad := l.chromosomeIndexes[name]; inLoad {
			return l.chromosomeNumbers[index]
		}
		return spellings[name]
	})
}

// findChromosomes fills in the numbers that the upload's chromosomes have already, and those of
// the names in others. It returns the highest of all numbers.
func (l *load) findChromosomes(others map[string]int64) (highest int64, err error) {
	l.chromosomeNumbers = make([]int64, len(l.chromosomes))
	table, exists := l.txn.Snapshot().Table(array.Chromosomes)
	if !exists {
		return 0, nil
	}
	err = l.lookUp(table, []int{0, 1}, nil, func(b *chunk.Batch, i int) error {
		number, name := b.Cols[0].Int(i), b.Cols[1].Text(i)
		highest = max(highest, number)
		if l.firstSpelling == "" && otherSpelling(name) != name {
			l.firstSpelling = strings.Clone(name)
		}
		if index, inLoad := l.chromosomeIndexes[name]; inLoad {
			l.chromosomeNumbers[index] = number
		} else if _, wanted := others[name]; wanted {
			others[strings.Clone(name)] = number
		}
		return nil
	})
	return highest, err
}

// lookUp calls found for each cell of an array that meets the conditions.
func (l *load) lookUp(table *store.Table, columns []int, conditions []*where.Condition, found func(b *chunk.Batch, i int) error) error {
	cells, err := table.At(0)
	if err != nil {
		return err
	}
	wanted := make([]bool, len(table.Schema.Types()))
	for _, c := range columns {
		wanted[c] = true
	}
	scan := cells.Scan(store.ScanOptions{Columns: wanted, Where: conditions, Threads: 1, Context: l.run.Context()})
	read := scan.NewReader()
	for part := 0; part < scan.Parts && err == nil; part++ {
		err = read(part, func(b *chunk.Batch) error {
			for i := range b.Len {
				if err := found(b, i); err != nil {
					return err
				}
			}
			return l.run.Err()
		})
	}
	return err
}

// addChromosomes stores the upload's chromosomes that have the given indexes, whose numbers rise.
func (l *load) addChromosomes(indexes []int) error {
	if len(indexes) == 0 {
		return nil
	}
	if _, exists := l.txn.Snapshot().Table(array.Chromosomes); !exists {
		if err := l.txn.Create(array.Chromosomes, chromosomesSchema, false); err != nil {
			return err
		}
	}
	writer, err := l.txn.Write(array.Chromosomes, store.Overwrite)
	if err != nil {
		return err
	}
	appender := writer.NewAppender()
	for some := range slices.Chunk(indexes, chunk.BatchSize) {
		numbers, names := make([]int64, len(some)), make([]string, len(some))
		for i, index := range some {
			numbers[i], names[i] = l.chromosomeNumbers[index], l.chromosomes[index]
		}
		err := appender.Append(&chunk.Batch{
			Len: len(some), Cols: []chunk.Vector{{Type: array.Int64, Ints: numbers}, {Type: array.String, Texts: names}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// otherSpelling returns chr1 for 1 and 1 for chr1, and a scaffold's name as it is.
func otherSpelling(name string) string {
	if ucsc := chromosome.UCSC(name); ucsc != name {
		return ucsc
	}
	return chromosome.Ensembl(name)
}

const spellingAdvice = "regions on the one never overlap those on the other; load with --chr-style ucsc or ensembl to rename them"

// warnOfSpellings gives at most one notice about the names that have another spelling. A dataset that mixes
// spellings always draws it. Differing from other datasets does not if the style is the one that the user asked for, that the
// dataset has, or that the database met first. Otherwise one load of the other style would make every later load warn.
func (l *load) warnOfSpellings(names []string, numberOf func(name string) int64) error {
	slices.SortFunc(names, chromosome.Compare)
	for _, name := range names {
		unlike := otherSpelling(name)
		if strings.HasPrefix(name, "chr") != strings.HasPrefix(names[0], "chr") {
			unlike = names[0]
		}
		if _, inLoad := l.chromosomeIndexes[unlike]; inLoad {
			l.notices.Doubt(fmt.Sprintf("the load names chromosomes in two ways, %s in %s and %s in %s: %s",
				name, l.sourceWith(name), unlike, l.sourceWith(unlike), spellingAdvice))
			return nil
		}
	}
	var own, others []int64
	var later string // the first name that the database met after its other spelling
	for _, name := range names {
		if other := numberOf(otherSpelling(name)); other != 0 {
			own, others = append(own, numberOf(name)), append(others, other)
			if later == "" && other < numberOf(name) {
				later = name
			}
		}
	}
	isMixed, err := l.keepsRegionsOn(others)
	if err != nil {
		return err
	}
	isUsual, err := l.keepsRegionsOn(own)
	isUsual = isUsual || strings.HasPrefix(later, "chr") == strings.HasPrefix(l.firstSpelling, "chr")
	switch {
	case later != "" && (isMixed || !isUsual && !l.isRestyled):
		l.notices.Doubt(fmt.Sprintf("%s has the chromosome %s, where earlier loads have %s: %s", l.sourceWith(later), later, otherSpelling(later), spellingAdvice))
	case isMixed:
		l.notices.Doubt(fmt.Sprintf("%s and the load name chromosomes in two ways, such as 1 and chr1: %s", l.regions, spellingAdvice))
	}
	return err
}

// keepsRegionsOn reports whether the load adds to a dataset that has regions on any of the given chromosomes.
func (l *load) keepsRegionsOn(chromosomes []int64) (bool, error) {
	table := l.kept(l.regions)
	if table == nil || len(chromosomes) == 0 {
		return false, nil
	}
	errFound := errors.New("found")
	onAny := where.OneOf(region.Chr, chromosomes)
	err := l.lookUp(table, []int{region.Chr}, []*where.Condition{&onAny}, func(*chunk.Batch, int) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}

// sourceWith returns the first file that has a chromosome.
func (l *load) sourceWith(name string) string {
	first, index := len(l.samples)-1, l.chromosomeIndexes[name]
	for _, f := range l.frames {
		if f.chromosome == index {
			first = min(first, int(f.sample))
		}
	}
	return l.samples[first].source
}
