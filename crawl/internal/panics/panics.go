// Package panics keeps a fault in a parser from ending the process.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Err stands for a panic. The log has the details.
var Err = errors.New("reading it met a fault in Freshet, which the log describes")

// Catch turns a panic into Err. Defer it, with the address of the function's error result.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a document could not be read; please report this", "panic", fmt.Sprintf("%.200v", cause), "stack", string(debug.Stack()))
		*err = Err
	}
}
