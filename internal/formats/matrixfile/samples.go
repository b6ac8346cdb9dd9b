package matrixfile

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/csvfile"
	"arrayd/internal/formats/delimited"
)

// Sids is a set of samples. It has each sid by its text.
type Sids map[string]array.Value

// note adds the sid in cell i of v, and returns its text.
func (s Sids) note(v *chunk.Vector, i int) string {
	sid := formats.TextOf(v, i)
	s[sid] = v.Value(i)
	return sid
}

// Axis is what is known of the samples along one side of a matrix, before any cell has been seen.
type Axis struct {
	Samples formats.Samples
	// Expected has the samples that get a place even if they have no cell.
	Expected Sids
}

// Sample is one column of a matrix, or one row of a square.
type Sample struct {
	Sid string
	// Name differs from those of the axis's other samples.
	Name     string
	Metadata []formats.Pair
	// IsAbsent marks a sample that has no cell.
	IsAbsent bool
}

// Arrange returns the samples that were seen or expected, in the order of their sids. None gets a reserved name.
func (a Axis) Arrange(seen Sids, reserved []string) (samples []Sample) {
	names, all := formats.DistinctNames{}, Sids{}
	for _, name := range reserved {
		names.Claim(name, "")
	}
	maps.Copy(all, a.Expected)
	maps.Copy(all, seen)
	for _, sid := range slices.SortedFunc(maps.Keys(all), func(x, y string) int { return all[x].Compare(all[y]) }) {
		_, isSeen := seen[sid]
		samples = append(samples, Sample{Sid: sid, Name: names.Claim(a.Samples.Name(sid), sid), Metadata: a.Samples[sid].Metadata, IsAbsent: !isSeen})
	}
	return samples
}

// samplePlaces numbers samples from 0. It remembers sids that are integers, to spare making a text for each cell.
type samplePlaces struct {
	ofTexts map[string]int
	ofInts  map[int64]int
}

func newSamplePlaces(samples []Sample) *samplePlaces {
	p := &samplePlaces{ofTexts: map[string]int{}, ofInts: map[int64]int{}}
	for place, sample := range samples {
		p.ofTexts[sample.Sid] = place
	}
	return p
}

// find returns the place of the sid in cell i of sids.
func (p *samplePlaces) find(sids *chunk.Vector, i int) (place int, isKnown bool) {
	isInt := sids.Type.IsInteger() && !sids.IsNull(i)
	if isInt {
		if place, isKnown = p.ofInts[sids.Int(i)]; isKnown {
			return place, true
		}
	}
	place, isKnown = p.ofTexts[formats.TextOf(sids, i)]
	if isKnown && isInt {
		p.ofInts[sids.Int(i)] = place
	}
	return place, isKnown
}

// meet is find for a sample that may be new, which is then noted in seen and takes the next place.
func (p *samplePlaces) meet(sids *chunk.Vector, i int, seen Sids) int {
	place, isKnown := p.find(sids, i)
	if !isKnown {
		place = len(p.ofTexts)
		p.ofTexts[seen.note(sids, i)] = place
	}
	return place
}

// WriteSamples writes a table with a row for each sample: its name, its sid, and a column for each name
// in the metadata. Several values of one name have commas between them.
func WriteSamples(out io.Writer, samples []Sample, style delimited.Style) error {
	isWritten := map[string]bool{}
	for _, sample := range samples {
		for _, pair := range sample.Metadata {
			isWritten[pair.Name] = true
		}
	}
	delete(isWritten, "sample")
	names, taken := slices.Sorted(maps.Keys(isWritten)), formats.DistinctNames{}
	var headings []csvfile.Heading
	for _, name := range append([]string{"sample", "sid"}, names...) {
		headings = append(headings, csvfile.Heading{Name: taken.Claim(name, "2")})
	}
	sink := csvfile.NewHeadedSink(out, headings, style)
	row := chunk.Batch{Len: 1, Cols: make([]chunk.Vector, len(headings))}
	var err error
	for i := 0; i < len(samples) && err == nil; i++ {
		values := map[string][]string{}
		for _, pair := range samples[i].Metadata {
			values[pair.Name] = append(values[pair.Name], pair.Value)
		}
		row.Cols[0].SetConst(joined(samples[i].Name))
		row.Cols[1].SetConst(joined(samples[i].Sid))
		for c, name := range names {
			row.Cols[2+c].SetConst(joined(values[name]...))
		}
		err = sink.Write(&row)
	}
	return cmp.Or(err, sink.Close())
}

// joined returns texts as one string, which is null if there are none.
func joined(texts ...string) array.Value {
	if len(texts) == 0 {
		return array.Value{Type: array.String, Null: 1}
	}
	return array.Value{Type: array.String, Text: strings.Join(texts, ",")}
}
