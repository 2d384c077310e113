// Package priority lets long work give way to visitors in a process that must go on answering them.
//
// An unprivileged thread can lower its priority but never raise it again, so the work gets a thread
// of its own, which ends with it. Only Linux gives threads priorities; elsewhere the work just runs.
package priority

import "runtime"

// Behind runs work at a low priority. Processes that it starts inherit that; goroutines do not.
func Behind(work func()) {
	Usual(func() {
		runtime.LockOSThread()
		if onMainThread() { // which never ends, and whose priority is shown as the process's
			defer runtime.UnlockOSThread()
			Behind(work)
			return
		}
		lowerThread()
		work()
	})
}

// Usual runs work at the process's own priority, even when called from Behind.
func Usual(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	<-done
}
