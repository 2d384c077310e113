// Package prefetch asks the processor to load memory that will soon be read.
//
// A search reads a few bytes from each of hundreds of places in the index. One after another, it would wait for
// memory most of the time. Asked for together, those places take little longer than one.
package prefetch

import "unsafe"

// Value prefetches a value.
func Value[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// Slice prefetches all of a slice.
func Slice[T any](s []T) {
	var element T
	lines(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(element))
}

// Bytes prefetches the start of some data, up to a number of bytes.
func Bytes(data []byte, most int) { Slice(data[:min(len(data), most)]) }
