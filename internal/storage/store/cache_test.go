package store

import "testing"

const cachedSize, cacheFits = 1000, 100

// scanThrough reads some columns as a workspace does, and counts those that were not cached and those that then were.
func scanThrough(t *testing.T, cache *columnCache, slots []cacheSlot) (misses, admitted int) {
	for i := range slots {
		data := slots[i].data()
		if data == nil {
			data = append(make([]byte, 0, cachedSize), byte(i))
			if misses++; cache.admits(&slots[i], cachedSize) {
				cache.add(&cachedColumn{data: data, slot: &slots[i]})
				admitted++
			}
		}
		if data[0] != byte(i) || cache.bytes > cache.limit {
			t.Fatalf("column %d has the bytes of %d; the cache holds %d of %d", i, data[0], cache.bytes, cache.limit)
		}
	}
	return misses, admitted
}

func newTestCache() *columnCache {
	return &columnCache{limit: (cacheFits + 1) * (&cachedColumn{data: make([]byte, cachedSize)}).size()}
}

func TestColumnCache(t *testing.T) {
	cache, slots := newTestCache(), make([]cacheSlot, cacheFits+cacheFits/10)
	first, _ := scanThrough(t, cache, slots[:cacheFits])
	if second, _ := scanThrough(t, cache, slots[:cacheFits]); first != cacheFits || second != 0 {
		t.Errorf("scans of what fits missed %d and %d times", first, second)
	}
	for range 20 {
		if misses, _ := scanThrough(t, cache, slots); misses > len(slots)/2 {
			t.Errorf("a scan of a tenth more than fits missed %d of %d", misses, len(slots))
		}
	}
}

func TestAFullCacheAdmitsWhatIsReadAgainSoon(t *testing.T) {
	cache, vast, small := newTestCache(), make([]cacheSlot, 50*cacheFits), make([]cacheSlot, cacheFits/2)
	for range 3 {
		if _, admitted := scanThrough(t, cache, vast); admitted > len(vast)/5 {
			t.Errorf("a scan of far more than fits put %d of its %d columns in the cache", admitted, len(vast))
		}
	}
	scanThrough(t, cache, small)
	if misses, admitted := scanThrough(t, cache, small); admitted != misses {
		t.Errorf("of %d columns that were missed twice in a short time, %d were admitted", misses, admitted)
	}
}
