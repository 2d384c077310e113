// Package parallel spreads work over all cores and keeps its results in order.
package parallel

import (
	"iter"
	"runtime"
)

// Map yields do's result for each input. It works at most ahead inputs beyond the one
// last yielded. If the caller stops early, what was begun ends in the background.
func Map[In, Out any](inputs iter.Seq[In], ahead int, do func(In) Out) iter.Seq[Out] {
	type job struct {
		in  In
		out chan Out
	}
	return func(yield func(Out) bool) {
		jobs, results, stop := make(chan job), make(chan chan Out, ahead), make(chan struct{})
		defer close(stop)
		for range runtime.GOMAXPROCS(0) {
			go func() {
				for j := range jobs {
					j.out <- do(j.in)
				}
			}()
		}
		go func() {
			defer close(results)
			defer close(jobs)
			for in := range inputs {
				j := job{in, make(chan Out, 1)}
				select {
				case results <- j.out:
					jobs <- j
				case <-stop:
					return
				}
			}
		}()
		for out := range results {
			if !yield(<-out) {
				return
			}
		}
	}
}
