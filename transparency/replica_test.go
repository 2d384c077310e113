package transparency

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"freshet/internal/journal"
)

// replica is a ReplicaCounter whose deliveries the test makes, one by one.
type replica struct {
	*ReplicaCounter
	in *installation
}

func (in *installation) startReplica(name string) replica {
	in.replicas.silence = 24 * time.Hour
	c := must(OpenReplicaCounter(in.path(name+".json"), name))
	in.t.Cleanup(func() { _ = c.file.Close() })
	return replica{c, in}
}

func (r replica) search(times int) {
	for range times {
		r.Count()
	}
}

func (r replica) toDaemon(_ context.Context, c Counts) (CountsReceipt, error) {
	return r.in.ReceiveCounts(c)
}

// settle delivers twice: the first receipt tells the replica which hours are over.
func (r replica) settle() {
	for range 2 {
		r.deliver(r.in.t.Context(), r.toDaemon)
	}
}

func (r replica) stop() {
	ended, end := context.WithCancel(r.in.t.Context())
	end()
	r.Run(ended, r.toDaemon)
}

func (in *installation) wantDays(month string, want map[int]string) {
	in.t.Helper()
	report := in.report(month)
	for day, text := range want {
		if got := report.Days[day-report.CountsFrom.Day()].Queries.String(); got != text {
			in.t.Errorf("day %d has %s searches, want %s", day, got, text)
		}
	}
}

func setBoot(t *testing.T, id string) {
	before := bootID
	bootID = func() string { return id }
	t.Cleanup(func() { bootID = before })
}

func TestAReplicasSearchesCountOnceAndOnTheirDay(t *testing.T) {
	setBoot(t, "first")
	simulate(t, "Asia/Kolkata", func(in *installation) {
		r := in.startReplica("east")
		r.search(3)
		r.settle()
		in.want("2000-01", "queries", "3")

		// The daemon takes the counts, but its receipt is lost. Then both are killed.
		r.search(2)
		r.deliver(t.Context(), func(ctx context.Context, c Counts) (CountsReceipt, error) {
			must(r.toDaemon(ctx, c))
			return CountsReceipt{}, errors.New("lost")
		})
		r.search(1)
		in.restart(journal.Reopen)
		r = in.startReplica("east")

		// It is cut off over midnight.
		in.until("2000-01-10 23:59")
		r.search(4)
		in.until("2000-01-11 00:01")
		r.search(7)
		in.want("2000-01", "queries", NoData+": a replica has not delivered")
		in.wantDays("2000-01", map[int]string{10: NoData, 11: NoData})

		r.settle()
		in.wantDays("2000-01", map[int]string{10: "10", 11: "7"})
		r.stop()
		r = in.startReplica("east")
		r.search(1)
		r.stop()
		in.restart(journal.Reopen)
		in.until("2000-01-14 12:00")
		in.check(in.ForgetReplica("east"))
		in.want("2000-01", "queries", "18")
	})
}

func TestAStoppedReplicaMayAnswerUnheard(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		r := in.startReplica("east")
		r.search(1)
		r.stop()
		in.until("2000-01-10 20:30")
		r = in.startReplica("east")
		r.search(2)
		in.want("2000-01", "queries", NoData+": a replica has not delivered")
		r.settle()
		in.want("2000-01", "queries", "3")

		// With a new folder, it has no more to tell of the old one.
		r.stop()
		in.until("2000-01-10 22:30")
		in.check(errors.Join(in.Publish(t.Context()), os.Remove(in.path("east.json"))))
		r = in.startReplica("east")
		r.settle()
		in.want("2000-01", "queries", "3")

		// Forgetting one that was not stopped makes nothing whole.
		in.until("2000-01-10 23:30")
		in.check(in.ForgetReplica("east"))
		in.want("2000-01", "queries", NoData+": a replica has not delivered")
	})
}

func TestCountsThatWereLostWithTheDaemonAreNotZero(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		r := in.startReplica("east")
		r.settle()
		in.until("2000-01-13 12:00")
		r.search(5)
		in.until("2000-01-14 12:00")
		for range 2 { // to a journal that no backup holds
			r.deliver(t.Context(), func(context.Context, Counts) (CountsReceipt, error) {
				return CountsReceipt{Now: time.Now(), Hour: in.replicas.hourOf(time.Now())}, nil
			})
		}
		in.until("2000-01-15 12:00")
		r.search(1)
		r.settle()
		in.wantDays("2000-01", map[int]string{10: NoData, 13: NoData, 15: "1"})
	})
}

func TestCountsThatComeAfterTheFreezeReviseTheReport(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.until("2000-01-31 22:30")
		late, gone := in.startReplica("late"), in.startReplica("gone")
		late.settle()
		gone.search(1)
		gone.stop()
		in.check(in.ForgetReplica("gone"))
		late.search(5)
		in.until("2000-02-01 05:00")
		verified := func() {
			t.Helper()
			in.check(in.Publish(t.Context()))
			if v := must(in.Verify(t.Context(), Name{Month: "2000-01"})); len(v.Differences) > 0 {
				t.Errorf("revision %d does not verify: %v", v.Name.Revision, v.Differences)
			}
		}
		verified()
		in.want("2000-01", "queries", NoData+": a replica has not delivered")
		late.settle()
		verified()
		in.want("2000-01", "queries", "6")
		if report := in.report("2000-01"); report.Revision != 2 {
			t.Errorf("the revision is %d", report.Revision)
		}
	})
}

func TestALostReplicaSpoilsOnlyTheDaysOnWhichItMayHaveAnswered(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.startReplica("lost").settle()
		in.restart(journal.Reopen)
		in.until("2000-01-13 12:00")
		in.wantDays("2000-01", map[int]string{10: NoData, 11: NoData, 12: "0"})
	})
}

func TestACrashOfAReplicasMachineIsAGap(t *testing.T) {
	setBoot(t, "first")
	simulate(t, "UTC", func(in *installation) {
		in.startReplica("east").search(2)
		in.until("2000-01-11 12:00")
		setBoot(t, "second")
		r := in.startReplica("east")
		r.search(1)
		r.settle()
		in.want("2000-01", "queries", NoData+": the machine of a replica crashed")
		in.wantDays("2000-01", map[int]string{10: NoData, 11: "1"})
	})
}

func TestAReplicaCountsByTheDaemonsClockAndNotInACopiedFolder(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		r := in.startReplica("east")
		r.state.Skew = 72 * time.Hour
		r.search(2)
		r.settle()
		r.search(1)
		r.stop()
		in.check(os.WriteFile(in.path("west.json"), must(os.ReadFile(in.path("east.json"))), 0o600))
		in.startReplica("west").stop()
		in.wantDays("2000-01", map[int]string{10: "3"})
	})
}
