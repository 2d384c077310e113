package rank

// levels is the number of steps into which a search cuts the range of its scores.
const levels = 1024

// buckets files things by level. It is a priority queue whose steps take constant time, and leave those of a level in any order.
type buckets[T any] struct {
	latest [levels]int32 // one more than a place in filed, or zero
	filed  []filed[T]
}

type filed[T any] struct {
	thing   T
	earlier int32 // of the same level, as in latest
}

func (b *buckets[T]) reset() {
	clear(b.latest[:])
	b.filed = b.filed[:0]
}

func (b *buckets[T]) file(level int, thing T) {
	b.filed = append(b.filed, filed[T]{thing, b.latest[level]})
	b.latest[level] = int32(len(b.filed))
}

func (b *buckets[T]) appendLevel(things []T, level int) []T {
	for at := b.latest[level]; at > 0; at = b.filed[at-1].earlier {
		things = append(things, b.filed[at-1].thing)
	}
	return things
}
