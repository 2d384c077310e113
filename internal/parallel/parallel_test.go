package parallel

import (
	"testing"
	"testing/synctest"
	"time"
)

// The bubble fails the test if a goroutine is left behind.
func TestMapKeepsOrderAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endless := func(yield func(int) bool) {
			for i := 0; yield(i); i++ {
			}
		}
		want := 0
		for got := range Map(endless, 4, func(i int) int {
			time.Sleep(time.Duration(3-i%3) * time.Second)
			return i
		}) {
			if got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
			if want++; want == 20 {
				break
			}
		}
		time.Sleep(time.Hour)
	})
}
