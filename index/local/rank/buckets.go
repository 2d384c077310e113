package rank

// levels is the number of steps into which a search cuts the range of its scores.
const levels = 1024

// buckets files things by level. It is a priority queue whose steps take constant time, and leave those of a level in any order.
type buckets[T any] struct {
	latest [levels]int32 // one more than a place in chunks, or zero
	chunks []chunk[T]
}

// chunk keeps some things of a level side by side, so that taking them out does not wait for memory at each.
type chunk[T any] struct {
	used    int32
	earlier int32 // of the same level, as in latest
	things  [7]T
}

func (b *buckets[T]) reset() {
	clear(b.latest[:])
	b.chunks = b.chunks[:0]
}

func (b *buckets[T]) file(level int, thing T) {
	at := b.latest[level]
	if at == 0 || int(b.chunks[at-1].used) == len(b.chunks[at-1].things) {
		resize(&b.chunks, len(b.chunks)+1)
		b.chunks[len(b.chunks)-1].used, b.chunks[len(b.chunks)-1].earlier = 0, at
		at = int32(len(b.chunks))
		b.latest[level] = at
	}
	c := &b.chunks[at-1]
	c.things[c.used] = thing
	c.used++
}

func (b *buckets[T]) appendLevel(things []T, level int) []T {
	for at := b.latest[level]; at > 0; at = b.chunks[at-1].earlier {
		c := &b.chunks[at-1]
		things = append(things, c.things[:c.used]...)
	}
	return things
}
