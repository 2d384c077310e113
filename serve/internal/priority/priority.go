// Package priority lets long work give way to visitors in a process that must go on answering them.
//
// An unprivileged thread can lower its priority but never raise it again, so the work gets a thread
// of its own, which ends with it. Only Linux gives threads priorities; elsewhere the work just runs.
package priority

import "runtime"

// Low runs work at a low priority. Processes that it starts inherit that; goroutines do not.
func Low(work func()) {
	Normal(func() {
		runtime.LockOSThread()
		if onMainThread() { // the main thread never ends, and its priority is shown as the process's: hold it, and use another
			defer runtime.UnlockOSThread()
			Low(work)
			return
		}
		lowerThread()
		work()
	})
}

// Normal runs work at the process's own priority, even when called from Low.
func Normal(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	<-done
}
