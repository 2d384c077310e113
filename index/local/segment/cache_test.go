package segment

import "testing"

func TestCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := NewCache(25_000)
	a, b, d := cacheKey{forms: "a"}, cacheKey{forms: "b"}, cacheKey{forms: "d"}
	c.put(a, emptyList, 10_000)
	c.put(b, emptyList, 10_000)
	c.get(a)
	c.put(d, emptyList, 10_000)
	if c.get(a) == nil || c.get(b) != nil || c.get(d) == nil {
		t.Errorf("the cache holds %v", c.entries)
	}
	if c.put(b, emptyList, 30_000); c.get(b) != nil || c.Free() != 25_000 {
		t.Errorf("after an entry larger than the cache, %d bytes are free", c.Free())
	}
}
