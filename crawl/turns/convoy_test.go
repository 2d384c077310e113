package turns

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAReportWaitsBrieflyForItsHostsOtherRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := convoys{hosts: map[string]*convoy{}}
		expect := func(what string, arrive func(bool), wait bool, want time.Duration) {
			start := time.Now()
			if arrive(wait); time.Since(start) != want {
				t.Errorf("%s waited %s, want %s", what, time.Since(start), want)
			}
		}
		failed, first, second, last := all.join("a"), all.join("a"), all.join("a"), all.join("a")
		expect("the only request to a host", all.join("b"), true, 0)
		expect("a failure", failed, false, 0)
		expect("one beside slow requests", first, true, convoyWait)
		time.AfterFunc(convoyWait/2, func() { last(true) })
		expect("the last but one", second, true, convoyWait/2)
		if len(all.hosts) > 0 {
			t.Error("a host without requests is remembered")
		}
	})
}
