package depth

import (
	"unsafe"

	"arrayd/internal/genome/region"
)

const (
	// Windows below this number, which is up to base 2^32, are found without hashing.
	nearWindows = 1 << (32 - windowBits)
	// pageChromosomes is how many neighbouring chromosomes share a page.
	pageChromosomes = 16
	pointerBytes    = 8
)

// page has the near buckets of each track of some chromosomes, by the numbers of their windows.
type page [region.Reverse + 1][pageChromosomes][]*bucket

// directory finds a collector's buckets. An assembly may have a million scaffolds with a few
// regions each, so a track must cost neither a hash lookup nor an allocation of its own.
type directory struct {
	pages map[int64]*page
	// latest is the page that was last asked for, and latestNumber its key.
	latest       *page
	latestNumber int64
	far          map[place]*bucket

	// buckets lists them all.
	buckets []*bucket
	// unused is buckets that have been allocated ahead.
	unused        []bucket
	directorySize int64
}

func newDirectory() directory { return directory{pages: map[int64]*page{}, far: map[place]*bucket{}} }

// nearBuckets returns where a track's near buckets are listed.
func (d *directory) nearBuckets(track Track) *[]*bucket {
	if number := track.Chr &^ (pageChromosomes - 1); d.latest == nil || number != d.latestNumber {
		d.latest, d.latestNumber = d.pages[number], number
		if d.latest == nil {
			d.latest = new(page)
			d.pages[number] = d.latest
			d.directorySize += int64(unsafe.Sizeof(page{}))
		}
	}
	return &d.latest[track.Strand][track.Chr&(pageChromosomes-1)]
}

// bucketAt returns the bucket for a place, given the near ones of its track.
func (d *directory) bucketAt(at place, near *[]*bucket) *bucket {
	switch {
	case at.number >= nearWindows:
		if d.far[at] == nil {
			d.far[at] = d.newBucket(at)
		}
		return d.far[at]
	case at.number == 0 && len(*near) == 0:
		// A scaffold often has no other window, so its list is borrowed until it grows.
		d.newBucket(at)
		n := len(d.buckets)
		*near = d.buckets[n-1 : n : n]
	case at.number >= int64(len(*near)):
		missing := at.number + 1 - int64(len(*near))
		*near = append(*near, make([]*bucket, missing)...)
		d.directorySize += missing * pointerBytes
	}
	if (*near)[at.number] == nil {
		(*near)[at.number] = d.newBucket(at)
	}
	return (*near)[at.number]
}

func (d *directory) newBucket(at place) *bucket {
	const bucketBytes, mostAhead = 256, 256 // the bytes include its share of maps and of the list of windows
	if len(d.unused) == 0 {
		d.unused = make([]bucket, min(len(d.buckets)+1, mostAhead))
	}
	b := &d.unused[0]
	b.place = at
	d.buckets, d.unused = append(d.buckets, b), d.unused[1:]
	d.directorySize += bucketBytes
	return b
}
