package alert

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"freshet/internal/config"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// rig is a manager with the default settings on a fake clock, and channels that keep what they are told.
type rig struct {
	t       *testing.T
	opts    Options
	manager *Manager
	stop    func()

	mu       sync.Mutex
	told     map[string][]message
	down     map[string]bool
	attempts int
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, opts: Options{Dir: t.TempDir(), Config: config.Default()}, stop: func() {}, told: map[string][]message{}, down: map[string]bool{}}
		r.opts.Config.PublicURL = "https://search.example.org"
		r.restart("chat", "mail")
		defer func() { r.stop() }()
		test(r)
	})
}

// restart is as good as kill -9, since a manager writes nothing when it stops.
func (r *rig) restart(names ...string) {
	r.stop()
	var channels []channel
	for _, name := range names {
		channels = append(channels, channel{name: name, key: name, send: func(_ context.Context, m message) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.attempts++; r.down[name] {
				return errors.New("it is down")
			}
			r.told[name] = append(r.told[name], m)
			return nil
		}})
	}
	manager, err := open(r.opts, channels)
	if err != nil {
		r.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { manager.Run(ctx) })
	r.manager, r.stop = manager, func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (r *rig) setDown(name string, down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down[name] = down
}

// see shows the manager the same conditions every minute for a time.
func (r *rig) see(conditions Conditions, lasting time.Duration) {
	for range lasting / time.Minute {
		r.manager.Observe(conditions)
		time.Sleep(time.Minute)
	}
	synctest.Wait()
}

func (r *rig) messages(name string) []message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.told[name])
}

func (r *rig) want(name string, headlines ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.messages(name) {
		got = append(got, m.headline())
	}
	if diff := cmp.Diff(headlines, got); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func wrong(kind Kind, subjects ...string) Conditions {
	s := Conditions{kind: nil}
	for _, subject := range subjects {
		s[kind] = append(s[kind], Condition{Subject: subject, Detail: "it answers 503"})
	}
	return s
}

const (
	halted, resumed = "The crawler is halted", "Over: The crawler is halted"
	lowDisk, roomy  = "Disk space is low", "Over: Disk space is low"
)

func TestATroubleIsToldOnceAtEachEndThroughRestarts(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 3 {
			r.see(wrong(Halt, ""), day)
			r.restart("chat", "mail")
			r.see(Conditions{}, time.Hour) // it cannot be checked, which is no recovery
		}
		r.want("chat", halted)
		for range 3 {
			r.see(wrong(Halt), time.Minute)
			r.want("chat", halted, resumed)
			r.restart("chat", "mail")
		}
		r.want("mail", halted, resumed)
		if o := r.manager.Overview(); len(o.Open) != 0 || len(o.Recent) != 1 || o.Recent[0].Until.Sub(o.Recent[0].Since) != 75*time.Hour {
			t.Errorf("%+v", o)
		}
		time.Sleep(keepEnded)
		if r.see(wrong(Halt), time.Minute); len(r.manager.Overview().Recent) != 0 {
			t.Error("it is remembered for ever")
		}
	})
}

func TestABlipIsNotTold(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 5 {
			r.see(wrong(Cluster, ""), 4*time.Minute)
			r.see(wrong(Source, "https://a.example/"), 5*time.Hour)
			r.see(Conditions{Cluster: nil, Source: nil}, time.Minute)
		}
		r.want("chat")
		r.see(wrong(Source, "https://a.example/"), 5*time.Hour)
		r.restart("chat")
		r.see(wrong(Source, "https://a.example/"), 66*time.Minute)
		r.want("chat", "The source https://a.example/ keeps failing")
	})
}

func TestATroubleThatComesAndGoesBecomesOneLongOne(t *testing.T) {
	withRig(t, func(r *rig) {
		for range 72 { // three days
			r.see(wrong(Disk, ""), 30*time.Minute)
			r.see(wrong(Disk), 30*time.Minute)
		}
		r.want("chat", lowDisk, roomy, lowDisk, roomy, lowDisk)
		if o := r.manager.Overview(); len(o.Open) != 0 {
			t.Errorf("shown as open while it is gone: %+v", o.Open)
		}
		r.see(wrong(Disk), time.Hour)
		r.want("chat", lowDisk, roomy, lowDisk, roomy, lowDisk, roomy)
	})
}

func TestAMomentaryFaultIsToldOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		conditions := Conditions{Failover: {{Detail: "killed", At: time.Now()}}}
		r.see(conditions, time.Hour)
		r.restart("chat")
		r.see(conditions, time.Hour)
		r.want("chat", "The live search process failed", "Over: The live search process failed")
	})
}

func TestHundredsOfSourcesMakeAFewMessagesAndHoldUpNoHalt(t *testing.T) {
	withRig(t, func(r *rig) {
		var sources []string
		for n := range 600 { // they are found out over half an hour
			if sources = append(sources, fmt.Sprintf("https://%d.example/", n)); n%20 == 19 {
				r.see(wrong(Source, sources...), time.Minute)
			}
		}
		r.see(wrong(Source, sources...), 8*time.Hour)
		r.see(wrong(Source), 5*time.Minute)
		r.see(wrong(Source), time.Minute)
		r.see(wrong(Halt, ""), time.Minute)
		told := r.messages("chat")
		if len(told) != 3 || len(told[0].started)+len(told[1].started) != 600 || len(told[2].ended) != 600 || told[2].started[0].Kind != Halt {
			t.Fatalf("%d messages", len(told))
		}
		if p := told[2].payload(); len(p.Text) > 2000 || len(p.Ended) != maxListed || p.Omitted != 600-maxListed {
			t.Errorf("%d bytes of text, %d listed and %d omitted", len(p.Text), len(p.Ended), p.Omitted)
		}
	})
}

func TestAChannelThatIsDownCatchesUpAndHoldsUpNoOther(t *testing.T) {
	withRig(t, func(r *rig) {
		r.setDown("mail", true)
		r.see(wrong(Halt, ""), day)
		r.see(wrong(Halt), day)
		r.restart("chat", "mail")
		r.see(wrong(Disk, ""), 3*day)
		r.want("chat", halted, resumed, lowDisk)
		if c := r.manager.Overview().Channels[1]; c.Waiting != 2 || c.Problem != "it is down" || r.attempts > 5*24*6+30 {
			t.Errorf("%+v after %d attempts", c, r.attempts)
		}
		r.setDown("mail", false)
		r.see(wrong(Disk, ""), lastRetry)
		r.want("mail", lowDisk+" (and 1 more)")
		if c := r.manager.Overview().Channels[1]; c != (Channel{Name: "mail", Tried: true}) {
			t.Errorf("%+v", c)
		}
	})
}

func TestANewChannelHearsOfWhatIsOpenButNotOfThePast(t *testing.T) {
	withRig(t, func(r *rig) {
		r.see(wrong(Halt, ""), time.Hour)
		r.see(Conditions{Halt: nil, Disk: {{}}}, time.Hour)
		r.restart("chat", "pager")
		r.see(wrong(Disk, ""), time.Hour)
		r.want("pager", lowDisk)
	})
}

func TestADiskThatTakesNothingStopsNoAlert(t *testing.T) {
	withRig(t, func(r *rig) {
		if err := os.RemoveAll(r.opts.Dir); err != nil {
			t.Fatal(err)
		}
		r.see(wrong(Disk, ""), time.Hour)
		if err := os.Mkdir(r.opts.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		r.see(wrong(Disk, ""), time.Minute)
		r.restart("chat")
		r.see(wrong(Disk, ""), time.Hour)
		r.want("chat", lowDisk)
	})
}

func TestWhateverHappensEachChannelHearsEachStartAndEndOnceAndInOrder(t *testing.T) {
	withRig(t, func(r *rig) {
		random, conditions := rand.New(rand.NewPCG(1, 2)), Conditions{}
		for range 200 {
			kind := []Kind{Halt, Disk, Hub, Source}[random.IntN(4)]
			conditions[kind] = wrong(kind, []string{"a", "b"}[:random.IntN(3)]...)[kind]
			r.setDown("mail", random.IntN(3) > 0)
			if random.IntN(10) == 0 {
				r.restart("chat", "mail")
			}
			r.see(conditions, time.Duration(1+random.IntN(100))*time.Minute)
		}
		r.setDown("mail", false)
		r.see(Conditions{Halt: nil, Disk: nil, Hub: nil, Source: nil}, 2*day)
		for _, name := range []string{"chat", "mail"} {
			heard := map[string]string{}
			for _, m := range r.messages(name) {
				for _, trouble := range m.started {
					heard[trouble.ID] += "start "
				}
				for _, trouble := range m.ended {
					heard[trouble.ID] += "end"
				}
			}
			recent := r.manager.Overview().Recent
			if len(recent) < 20 || len(heard) != len(recent) || slices.ContainsFunc(recent, func(t Alert) bool { return heard[t.ID] != "start end" }) {
				t.Errorf("of %d alerts, %s heard %v", len(recent), name, heard)
			}
		}
	})
}

func TestTheSampleOpensADamagedFileIsPassedOverAndANewerOneRefused(t *testing.T) {
	sample, err := os.ReadFile("testdata/alerts.json")
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{
		string(sample):       "1 open, 1 recent, 1 waiting",
		string(sample[:200]): "0 open, 0 recent, 0 waiting",
		`{"format": 1, "troubles": [null], "heard": null}`: "0 open, 0 recent, 0 waiting",
		`{"format": 2, "troubles": {}}`:                    "has format 2",
	} {
		opts := Options{Dir: t.TempDir(), Config: config.Default()}
		if err := os.WriteFile(filepath.Join(opts.Dir, fileName), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		manager, err := open(opts, []channel{{key: "e-mail you@example.org"}})
		got := fmt.Sprint(err)
		if err == nil {
			o := manager.Overview()
			got = fmt.Sprintf("%d open, %d recent, %d waiting", len(o.Open), len(o.Recent), o.Channels[0].Waiting)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.40q: %s; want %s", content, got, want)
		}
	}
}

func TestWhatTheOperatorReads(t *testing.T) {
	withRig(t, func(r *rig) {
		all := Conditions{}
		for _, kind := range Kinds {
			all[kind] = wrong(kind, map[Kind]string{ControlWord: "nightly", Hub: "https://hub.example", Watcher: "Prague", SignIn: "https://wiki.example/"}[kind])[kind]
		}
		all[Source] = wrong(Source, strings.Fields("https://a.example/ https://b.example/ c d e f g")...)[Source]
		all[Source][0].Detail = "it answers 500 <!channel> @here [click](https://x.example)\r\nBcc: a@example.org"
		r.setDown("chat", true)
		r.see(all, 7*time.Hour)
		r.setDown("chat", false)
		r.see(all, time.Hour)
		r.see(Conditions{Halt: nil}, time.Hour)
		var got strings.Builder
		for _, m := range r.messages("chat") {
			fmt.Fprintf(&got, "=== %s\n%s\n", m.headline(), m.payload().Text)
		}
		const golden = "testdata/messages.txt"
		if *update {
			_ = os.WriteFile(golden, []byte(got.String()), 0o644)
		}
		if want, _ := os.ReadFile(golden); string(want) != got.String() {
			t.Error(cmp.Diff(string(want), got.String()))
		}
	})
}

func TestTheLogNamesEachOfSeveralTroublesThatStartTogether(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	withRig(t, func(r *rig) {
		failing := Conditions{Source: {{Subject: "https://a.example/", Detail: "it answers 503"}, {Subject: "https://b.example/", Detail: "it answers 404"}}}
		r.manager.Observe(failing)
		time.Sleep(r.opts.Config.Alerts.SourceAfter.Duration)
		r.manager.Observe(failing)
	})
	if want := `- https://a.example/: it answers 503\n- https://b.example/: it answers 404`; !strings.Contains(log.String(), want) {
		t.Errorf("want %s in %s", want, &log)
	}
}
