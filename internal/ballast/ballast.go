// Package ballast makes the garbage collector run less often in a process whose heap is small.
//
// Go collects whenever the heap has doubled. A higher GOGC would multiply a large heap too; this adds a fixed amount.
package ballast

var held []byte

// Hold allows so many more bytes of garbage between collections. The bytes that it holds are never touched, so they take no memory.
func Hold(bytes int) { held = make([]byte, bytes) }
