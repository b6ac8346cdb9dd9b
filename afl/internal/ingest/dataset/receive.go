package dataset

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// upload is a whole stream that has been received.
type upload struct {
	run     *exec.Run
	spool   spool
	notices *notice.Log
	// samples are in the order of their numbers, and the frames of a run in the order they came.
	samples     []sample
	frames      []frame
	chromosomes []string
	annotations []loadstream.Annotation
	// isRestyled means that the user chose how the chromosomes are spelt.
	isRestyled bool

	// earlierFrames has the start of frames until the stream ends, since one long list would be copied as it grew.
	earlierFrames     [][]frame
	regionCount       int
	chromosomeIndexes map[string]int32
	featureLists      map[string][]array.Attribute
	// held is the memory that all of the above takes.
	held int64
}

// sample is what is needed of a [loadstream.Sample] before its metadata is written.
type sample struct {
	number     int
	source     string
	names      []string
	features   []array.Attribute
	hasRegions bool
	// sid is set once the load holds its locks. Replaces means that the dataset has a sample with that sid.
	sid      int64
	replaces bool
	// payload is where the whole frame is.
	payload exec.Extent
}

// frame is a [loadstream.Regions] whose batch is in a spool.
type frame struct {
	// chromosome indexes upload.chromosomes.
	sample, chromosome, piece int32
	// The batch is size bytes from offset. A load may have millions of frames, so they are kept small.
	size   int32
	offset int64
	count  uint16
	plain  bool
}

func (f frame) batch() exec.Extent { return exec.Extent{Offset: f.offset, Size: int(f.size)} }

// What an item takes in memory beside its text, with room for its slice or map to grow.
const (
	frameBytes      = 40
	chromosomeBytes = 64
	entryBytes      = 160
)

func receive(run *exec.Run, stream io.Reader) (*upload, error) {
	reader, err := loadstream.NewReader(stream)
	if err != nil {
		return nil, err
	}
	u := &upload{
		run: run, spool: spool{file: run.NewSpillFile()},
		chromosomeIndexes: map[string]int32{}, featureLists: map[string][]array.Attribute{},
	}
	for err == nil {
		kind, payload, readErr := reader.Next()
		if err := cmp.Or(run.Err(), readErr); err != nil {
			return nil, err
		}
		switch kind {
		case loadstream.KindSample:
			err = u.addSample(payload)
		case loadstream.KindRegions, loadstream.KindFewRegions:
			err = u.addRegions(kind, payload)
		case loadstream.KindAnnotation:
			err = u.addAnnotation(payload)
		case loadstream.KindChromosome:
			err = u.addChromosome(payload)
		case loadstream.KindRestyled:
			u.isRestyled = true
		case loadstream.KindEnd:
			return u, u.end(payload)
		default:
			err = loadstream.Invalid("a frame is of the unknown kind %q", byte(kind))
		}
	}
	return nil, err
}

// hold counts memory that the load cannot do without, up to half of the server's.
func (u *upload) hold(bytes int) error {
	const leastLimit = 64 << 20
	u.run.Memory.Take(int64(bytes))
	u.held += int64(bytes)
	if u.held > max(u.run.Memory.Limit()/2, leastLimit) {
		return sqlerr.New(sqlerr.OutOfMemory, "the load has too many samples, chromosomes or sheet rows for the server's memory").
			WithHint("Load fewer files at a time with --append, or give the server more --memory.")
	}
	return nil
}

func (u *upload) addSample(payload []byte) error {
	sent, err := loadstream.ParseSample(payload)
	if err != nil {
		return err
	}
	s, bytes := sample{number: sent.Number, source: sent.Source}, entryBytes+len(sent.Source)
	for _, pair := range sent.Metadata {
		if pair.Name == loadstream.SampleKey {
			s.names = append(s.names, pair.Value)
			bytes += entryBytes + len(pair.Value)
		}
	}
	key := fmt.Sprintf("%q", sent.Features)
	if s.features = u.featureLists[key]; s.features == nil {
		if err := checkFeatures(sent.Features); err != nil {
			return err
		}
		s.features, u.featureLists[key] = sent.Features, sent.Features
		bytes += 2*len(key) + entryBytes*len(sent.Features)
	}
	if s.payload, err = u.spool.add(payload); err != nil {
		return err
	}
	u.samples = append(u.samples, s)
	return u.hold(bytes)
}

func (u *upload) addRegions(kind loadstream.Kind, payload []byte) error {
	sent, err := loadstream.ParseRegions(kind, payload)
	if err != nil {
		return err
	}
	index, err := u.indexOf(sent.Chromosome)
	if err != nil {
		return err
	}
	batch, err := u.spool.add(sent.Batch)
	if err != nil {
		return err
	}
	const framesInBlock = 4096
	if len(u.frames) == framesInBlock {
		u.earlierFrames, u.frames = append(u.earlierFrames, u.frames), make([]frame, 0, framesInBlock)
	}
	u.frames = append(u.frames, frame{
		sample: int32(sent.Sample), chromosome: index, piece: int32(sent.Piece),
		size: int32(batch.Size), offset: batch.Offset, count: uint16(sent.Count), plain: sent.Plain,
	})
	u.regionCount += sent.Count
	return u.hold(frameBytes)
}

func (u *upload) addChromosome(payload []byte) error {
	name, err := loadstream.ParseChromosome(payload)
	if err == nil {
		_, err = u.indexOf(name)
	}
	return err
}

// indexOf returns the place of a chromosome in the upload's list, to which it adds a new one.
func (u *upload) indexOf(name string) (int32, error) {
	// Samples mostly list their chromosomes in the same order, and a map of many scaffolds misses the cache.
	if n := len(u.frames); n > 0 {
		if next := u.frames[n-1].chromosome + 1; int(next) < len(u.chromosomes) && u.chromosomes[next] == name {
			return next, nil
		}
	}
	if index, known := u.chromosomeIndexes[name]; known {
		return index, nil
	}
	index := int32(len(u.chromosomes))
	u.chromosomes, u.chromosomeIndexes[name] = append(u.chromosomes, name), index
	return index, u.hold(chromosomeBytes + len(name))
}

func (u *upload) addAnnotation(payload []byte) error {
	const pairBytes = 32
	sent, err := loadstream.ParseAnnotation(payload)
	if err != nil {
		return err
	}
	u.annotations = append(u.annotations, sent)
	return u.hold(len(payload) + entryBytes*(1+len(sent.Keys)) + pairBytes*len(sent.Metadata))
}

// end checks that all has come, and puts it in order.
func (u *upload) end(payload []byte) error {
	sent, err := loadstream.ParseEnd(payload)
	if err != nil {
		return err
	}
	if got := (loadstream.End{Samples: len(u.samples), Regions: u.regionCount, Annotations: len(u.annotations)}); got != sent {
		return loadstream.Invalid("it ends with the totals %+v, but held %+v", sent, got)
	}
	slices.SortFunc(u.samples, func(a, b sample) int { return cmp.Compare(a.number, b.number) })
	for i, s := range u.samples {
		if s.number != i {
			return loadstream.Invalid("sample %d is missing or comes twice", min(i, s.number))
		}
	}
	u.frames, u.earlierFrames = slices.Concat(append(u.earlierFrames, u.frames)...), nil
	for _, f := range u.frames {
		if int(f.sample) >= len(u.samples) {
			return loadstream.Invalid("there are regions of sample %d, which is missing", f.sample)
		}
		u.samples[f.sample].hasRegions = true
	}
	return nil
}
