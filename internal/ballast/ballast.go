// Package ballast makes the garbage collector run less often in a process whose heap is small.
//
// Go collects whenever the heap has doubled. A higher GOGC would multiply a large heap too; this adds a fixed amount.
package ballast

import "sync/atomic"

var held atomic.Pointer[[]byte]

// Hold makes the heap seem so many bytes larger. They are never touched, so they take no memory themselves.
func Hold(bytes int) { held.Store(new(make([]byte, bytes))) }
