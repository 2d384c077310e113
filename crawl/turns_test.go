package crawl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/fetch"
	"freshet/crawl/source"
	"freshet/crawl/source/credentials"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	"freshet/internal/guard"
	"freshet/internal/journal"
)

// before has something happen before a path is next served, and reports false to leave it at that.
func (s *site) before(path string, do func(http.ResponseWriter) bool) {
	serve, done := s.handlers[path], new(atomic.Bool)
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		if done.Swap(true) || do(w) {
			serve(w, r)
		}
	})
}

func throttle(w http.ResponseWriter, retryAfter string) bool {
	w.Header().Set("Retry-After", retryAfter)
	w.WriteHeader(http.StatusTooManyRequests)
	return false
}

// gapAfter returns how long a site was left alone after it first answered for a URL.
func (r *rig) gapAfter(s *site, url string) time.Duration {
	r.t.Helper()
	hits := r.seen(s.url)
	i := slices.IndexFunc(hits, func(h hit) bool { return h.url == url })
	if i < 0 || i == len(hits)-1 {
		r.t.Fatalf("no request came after one for %s", url)
	}
	return hits[i+1].start.Sub(hits[i].end)
}

// wantAccounted fails unless the journal has every request that the sites saw, and is sure of no other. It returns the lost ones.
func (r *rig) wantAccounted() (lost int) {
	r.t.Helper()
	open, made, doubted := 0, map[string]int{}, map[string]int{}
	for _, line := range journaled[journal.Request](r) {
		switch {
		case line.Kind == journal.Sent:
			open++
			continue
		case line.Kind != journal.Done:
			continue
		case line.Lost:
			doubted[line.URL]++
			lost++
		case !line.Unsent:
			made[line.URL]++
		}
		open--
	}
	if open != 0 {
		r.t.Errorf("%d requests have not both their lines", open)
	}
	for _, h := range r.seen("") {
		made[h.url]--
	}
	for url, spare := range made {
		if spare > 0 || -spare > doubted[url] {
			r.t.Errorf("%s came %d times, and the journal is sure of %d and doubts %d", url, r.count(url), r.count(url)+spare, doubted[url])
		}
	}
	if report, err := r.crawler.Auditor.Audit(); err != nil {
		r.t.Errorf("the audit: %v, %v", err, report.Violations)
	}
	return lost
}

func TestNoMishapOfWorkersShortensAPause(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				var mu sync.Mutex
				source64 := rand.New(rand.NewPCG(seed, 1))
				random := func(n time.Duration) time.Duration {
					mu.Lock()
					defer mu.Unlock()
					return time.Duration(source64.Int64N(int64(n)))
				}

				own, delayed, limited := r.siteAt("own.test", "10.0.0.1"), r.site("delayed.test"), r.site("limited.test")
				shared := []*site{r.siteAt("a.test", "11.1.0.1"), r.siteAt("b.test", "11.1.0.1"), r.siteAt("c.test", "11.1.0.1")}
				delayed.answer("/robots.txt", http.StatusFound, "Location", "/rules")
				delayed.serve("/rules", "text/plain", "User-agent: *\nCrawl-delay: 7\nDisallow: /secret")
				urls := slices.Concat(own.pages(20), delayed.pages(4), limited.pages(4), shared[0].pages(3), shared[1].pages(3), shared[2].pages(3))
				delayed.page("/p0", "/secret")
				for _, url := range urls {
					host, path, _ := strings.Cut(strings.TrimPrefix(url, "http://"), "/")
					r.sites[host].before("/"+path, func(http.ResponseWriter) bool { time.Sleep(random(2 * second)); return true })
				}
				limited.before("/p1", func(w http.ResponseWriter) bool { return throttle(w, "60") })
				r.addWith(source.Config{URL: own.url + "/", Own: true})
				r.add(delayed.url+"/", limited.url+"/", shared[0].url+"/", shared[1].url+"/", shared[2].url+"/")

				c := r.hire(5)
				c.twice = seed%2 == 0
				for i, w := range c.workers {
					w.clockError.Store(int64(time.Duration(i-2) * 5 * time.Hour))
					w.fate = func(string) (delays []time.Duration) {
						switch n := random(100); {
						case n < 10:
							return nil
						case n < 20:
							return []time.Duration{random(second), random(40 * second)}
						case n < 23:
							return []time.Duration{random(40 * second)}
						}
						return []time.Duration{random(20 * time.Millisecond)}
					}
				}
				time.AfterFunc(random(30*second), c.workers[0].kill)
				time.AfterFunc(random(60*second), c.workers[1].kill)
				time.AfterFunc(random(60*second), c.workers[2].Drain)
				time.AfterFunc(random(60*second), func() { c.workers[3].clockError.Add(int64(time.Hour)) })
				time.AfterFunc(random(60*second), func() { c.workers[4].clockError.Add(int64(-time.Hour)) })
				c.crashAfter(random(20*second), random(3*second))
				c.crashAfter(random(40*second), random(50*second))
				for range 4 {
					r.run()
					time.Sleep(2 * time.Hour)
				}

				r.wantStored(urls...)
				r.wantCount(delayed.url+"/secret", 0)
				r.wantAccounted()
				const forever = 100 * time.Hour
				r.wantGaps(r.seen(delayed.url)[1:], second, forever)
				pages := slices.DeleteFunc(r.seen(delayed.url), func(h hit) bool { return !slices.Contains(urls, h.url) })
				r.wantGaps(pages, 7*second, forever)
				r.wantGaps(r.seen(limited.url), second, forever)
				r.wantGaps(slices.DeleteFunc(r.seen(""), func(h hit) bool {
					return !slices.ContainsFunc(shared, func(s *site) bool { return strings.HasPrefix(h.url, s.url) })
				}), second, forever)
				if gap := r.gapAfter(limited, limited.url+"/p1"); gap < time.Minute {
					t.Errorf("a request came %s after a 429", gap)
				}
			})
		})
	}
}

func TestAJobThatIsDeliveredTwiceMakesNoRequestOnceItIsTakenOver(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		job := visit.Job{URL: s.page("/"), Kind: visit.Page}
		c := r.hire(2)
		pass, end, _ := c.desk.Load().Admit(t.Context(), job)
		if result, err := c.workers[0].visit(pass, 2, job); result.Outcome != visit.Parsed {
			t.Fatal(result.Outcome, err)
		}
		for _, delivery := range []uint64{1, 2} {
			if _, err := c.workers[1].visit(pass, delivery, job); !errors.Is(err, fetch.ErrStale) {
				t.Errorf("delivery %d to another worker: %v", delivery, err)
			}
		}
		end()
		if _, err := c.workers[0].visit(pass, 3, job); !errors.Is(err, fetch.ErrStale) {
			t.Errorf("after the job's end: %v", err)
		}
		r.wantCount(job.URL, 1)
	})
}

func TestADeadWorkerClosesOnlyTheHostThatItWasAsking(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		a, b, c := r.siteAt("a.test", "11.0.0.1"), r.siteAt("b.test", "11.0.0.1"), r.siteAt("c.test", "11.0.0.1")
		urls := slices.Concat(a.pages(3), b.pages(3), c.pages(3))
		crew := r.hire(1)
		a.before("/p0", func(w http.ResponseWriter) bool {
			time.Sleep(2 * second) // by then it waits for turns at the other two
			crew.add(cluster.Worker, guard.New(nil, r.web))
			crew.workers[0].kill()
			time.Sleep(25 * second)
			return throttle(w, "1")
		})
		r.add(a.url+"/", b.url+"/", c.url+"/")
		r.run()
		r.wantStored(urls...)
		if lost := r.wantAccounted(); lost != 1 {
			t.Errorf("%d requests are lost, want the one that was on the wire", lost)
		}
		if gap := r.gapAfter(a, a.url+"/p0"); gap < time.Minute {
			t.Errorf("a request came %s after a 429 that nobody saw", gap)
		}
		r.wantGaps(r.seen(""), second, 2*time.Minute)
		if report, _ := r.crawler.Auditor.Audit(); report.Unreported != 1 {
			t.Errorf("the audit tells of %d unreported requests", report.Unreported)
		}
	})
}

func TestTheWaitsOfADeadWorkerBecomeNoRequests(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var urls []string
		for i := range 8 {
			urls = append(urls, r.siteAt(fmt.Sprintf("s%d.test", i), "11.0.0.1").page("/"))
		}
		r.add(urls...)
		c, began := r.hire(1), time.Now()
		time.AfterFunc(2500*time.Millisecond, func() {
			c.add(cluster.Worker, guard.New(nil, r.web))
			c.workers[0].kill()
		})
		r.run()
		r.wantStored(urls...)
		if lost := r.wantAccounted(); lost > 0 || time.Since(began) > fetch.PermitLife {
			t.Errorf("%d requests are lost, and the run took %s", lost, time.Since(began))
		}
	})
}

func TestARetryAfterThatIsReportedLateHoldsThroughARestart(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(3)
		var cutUntil atomic.Int64
		c := r.hire(2)
		for _, w := range c.workers {
			w.clockError.Store(int64(9 * time.Hour))
			w.fate = func(message string) []time.Duration {
				if strings.Contains(message, `"report"`) && time.Now().Unix() < cutUntil.Load() {
					return nil
				}
				return []time.Duration{0}
			}
		}
		s.before("/p0", func(w http.ResponseWriter) bool {
			cutUntil.Store(time.Now().Add(50 * second).Unix())
			w.Header()["Date"] = nil
			return throttle(w, time.Now().Add(3*time.Hour).UTC().Format(http.TimeFormat))
		})
		r.add(urls[0])
		r.run()
		r.restart()
		c.attach()
		r.live(5 * time.Hour)
		r.wantStored(urls...)
		if gap, lost := r.gapAfter(s, urls[1]), r.wantAccounted(); gap < 3*time.Hour-second || lost != 1 {
			t.Errorf("a request came %s after the 429, and %d are lost", gap, lost)
		}
	})
}

func TestAWorkerWhoseJobIsGoneStillReadsTheAnswerThatHasCome(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, c := r.site("a.test"), r.hire(1)
		job := visit.Job{URL: s.page("/"), Kind: visit.Page}
		ctx, cancel := context.WithCancel(t.Context())
		s.before("/", func(w http.ResponseWriter) bool {
			cancel()
			time.Sleep(time.Millisecond)
			return throttle(w, "600")
		})
		pass, end, _ := c.desk.Load().Admit(ctx, job)
		v := must(c.workers[0].Visitor(ctx, pass, 1))
		_, _ = v.Visit(ctx, job, new(fetch.Lease))
		end()
		r.add(job.URL)
		r.live(time.Hour)
		if gap := r.gapAfter(s, job.URL); gap < 600*second {
			t.Errorf("a request came %s after the 429", gap)
		}
	})
}

func TestAWorkersRequestTimesOutBeforeItIsGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.handle("/", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))
		r.hire(1)
		r.run()
		time.Sleep(second) // for the site to note the end
		if h := r.seen(s.url)[1]; h.end.Sub(h.start) != 30*second || r.wantAccounted() > 0 {
			t.Errorf("the request lasted %s, or is lost", h.end.Sub(h.start))
		}
	})
}

func TestANewDaemonWaitsForThePermitsOfTheLast(t *testing.T) {
	for name, dies := range map[string]bool{"the worker reports": false, "the worker dies too": true} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(3)
				s.before("/p0", func(http.ResponseWriter) bool { time.Sleep(25 * second); return true })
				r.add(urls[0])
				c := r.hire(1)
				c.crashAfter(5*second, 0)
				c.crashAfter(second, 0) // by now the permit is known from a checkpoint
				if c.add(cluster.Worker, guard.New(nil, r.web)); dies {
					c.workers[0].kill()
				}
				r.run()
				r.wantStored(urls...)
				r.wantGaps(r.seen(s.url), second, 2*time.Minute)
				if lost := r.wantAccounted(); (lost > 0) != dies {
					t.Errorf("%d requests are lost", lost)
				}
			})
		})
	}
}

// sleepyNetwork has its machine sleep once, between connecting and writing.
type sleepyNetwork struct {
	*web
	sleep func()
}

func (n sleepyNetwork) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	n.sleep()
	return n.web.DialContext(ctx, network, address)
}

func TestAWorkerThatWakesDoesNotUseItsOldPermit(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		url := r.site("a.test").page("/")
		c := r.hire(0)
		// Only the wall clock shows a sleep, so no timer ends the request.
		c.add(cluster.Worker, guard.New(nil, sleepyNetwork{r.web, sync.OnceFunc(func() { c.workers[0].clockError.Add(int64(time.Minute)) })}))
		r.add(url)
		summary := r.run()
		r.wantStored(url)
		r.wantCount(url+"robots.txt", 1)
		r.wantAccounted()
		if first := journaled[journal.Request](r)[2]; !first.Unsent || summary.Requests != len(r.seen("")) {
			t.Errorf("the first turn ended as %+v; %d requests are counted, and the site saw %d", first, summary.Requests, len(r.seen("")))
		}
	})
}

func TestAnOwnServerIsWithOneWorkerAtATime(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.siteAt("own.test", "10.0.0.1")
		urls := s.pages(200)
		for i := range 200 {
			s.before(fmt.Sprint("/p", i), func(http.ResponseWriter) bool { time.Sleep(100 * time.Millisecond); return true })
		}
		r.addWith(source.Config{URL: urls[0], Own: true})
		r.hire(3)
		began := time.Now()
		r.run()
		r.wantStored(urls...)
		r.wantAccounted()
		inFlight, made := map[string]int{}, map[string]int{}
		for _, line := range journaled[journal.Request](r)[1:] {
			if line.Kind == journal.Done {
				if inFlight[line.Worker]--; inFlight[line.Worker] == 0 {
					delete(inFlight, line.Worker)
				}
				continue
			}
			made[line.Worker]++
			if inFlight[line.Worker]++; len(inFlight) > 1 {
				t.Fatalf("in flight at once: %v", inFlight)
			}
		}
		// Four at a time take five seconds.
		if took := time.Since(began); took > 7*second || len(made) != 3 {
			t.Errorf("it took %s, and the workers made %v", took, made)
		}
	})
}

func TestAWorkerHasNoSayInWhatTheOperatorAllows(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		public, private := r.site("a.test"), r.siteAt("intranet.test", "10.0.0.1")
		public.robots("User-agent: *", "Disallow: /closed")
		c := r.hire(1)
		plain := c.add(cluster.Worker, guard.New([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}, r.web))
		claiming := func(w *crewWorker, s *site, path string) visit.Outcome {
			job := visit.Job{URL: s.page(path), Kind: visit.Page}
			pass, end, _ := c.desk.Load().Admit(t.Context(), job)
			defer end()
			job.Access = map[string]fetch.Access{s.url: {Private: true, Own: true, ProvenUntil: time.Now().Add(time.Hour)}}
			job.Overrule = fetch.Overrule{Origin: s.url, Robots: true}
			return must(w.visit(pass, 1, job)).Outcome
		}
		got := []visit.Outcome{claiming(c.workers[0], public, "/closed"), claiming(plain, public, "/open"), claiming(plain, private, "/")}
		if want := []visit.Outcome{visit.Forbidden, visit.Parsed, visit.PrivateAddress}; !slices.Equal(got, want) || len(r.seen(private.url)) > 0 {
			t.Errorf("outcomes %v, want %v", got, want)
		}
		r.wantGaps(r.seen(public.url), second, 2*second)
		if agent := r.seen(public.url)[0].header.Get("User-Agent"); agent != r.crawler.UserAgent {
			t.Errorf("the User-Agent is %q", agent)
		}
	})
}

// losing has a fifth of the messages lost, and a tenth doubled. A fixed pattern could fall into step with the repeats.
func (c *crew) losing() *crew {
	var n atomic.Int64
	for _, w := range c.workers {
		w.fate = func(string) []time.Duration {
			switch xxhash.Sum64String(fmt.Sprint(n.Add(1))) % 10 {
			case 0, 1:
				return nil
			case 2:
				return []time.Duration{0, 3 * second}
			}
			return []time.Duration{0}
		}
	}
	return c
}

func TestWorkersShareOneSession(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		site := r.closedSite(waysToShutOut["a redirect"])
		urls := site.close(site.pages(12)...)
		r.signIn(urls[0], byForm(password))
		r.hire(3).losing()
		r.run()
		r.wantClean(urls)
		r.crawler.Scheduler.transport = nil // the daemon goes on in the same session
		r.runLater()
		if site.logins != 1 {
			t.Errorf("%d logins, want 1", site.logins)
		}
	})
}

func TestAWrongPasswordIsTriedOnceByAllWorkers(t *testing.T) {
	for name, by := range map[string]func(string) *credentials.Credentials{"basic": byBasic, "form": byForm} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				site := r.closedSite(status(http.StatusUnauthorized))
				urls := site.close(site.pages(12)...)
				r.signIn(urls[0], by(password))
				c := r.hire(3).losing()
				r.run()
				r.wantClean(urls)

				site.change(func() { site.password, site.session = "changed", "" })
				r.runLater()
				r.restart()
				c.attach()
				r.runLater()
				site.wantTries(t, 1)
				if out := r.crawler.Status.SignedOut(); len(out) != 1 {
					t.Errorf("signed out: %v", out)
				}

				r.signIn(urls[0], by("changed"))
				r.runLater()
				r.wantClean(urls)
				site.wantTries(t, 1)
				if out := r.crawler.Status.SignedOut(); len(out) != 0 {
					t.Errorf("with the new password, signed out: %v", out)
				}
			})
		})
	}
}

func TestAWorkerThatIsStoppedFinishesItsLogin(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		site := r.closedSite(waysToShutOut["a redirect"])
		urls := site.close(site.pages(3)...)
		r.signIn(urls[0], byForm(password))
		c := r.hire(1)
		site.handle("/enter", func(w http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodPost {
				site.login(w, request)
				return
			}
			answer := httptest.NewRecorder()
			site.login(answer, request) // this site hands out the session only after a redirect
			site.answer("/thanks", http.StatusOK, "Set-Cookie", answer.Header().Get("Set-Cookie"))
			c.add(cluster.TrustedWorker, guard.New(nil, r.web))
			c.workers[0].Drain()
			http.Redirect(w, request, "/thanks", http.StatusSeeOther)
		})
		r.run()
		r.wantClean(urls)
	})
}

func TestAnAccountComesBackFromADeadWorker(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		site := r.closedSite(waysToShutOut["a redirect"])
		urls := site.close(site.pages(6)...)
		r.signIn(urls[0], byForm(password))
		c := r.hire(1)
		site.before("/p2", func(http.ResponseWriter) bool {
			c.add(cluster.TrustedWorker, guard.New(nil, r.web))
			c.workers[0].kill()
			return true
		})
		r.run()
		r.wantClean(urls)
		site.wantTries(t, 0)
	})
}

func TestTheAuditJudgesWorkersByTheJournalAlone(t *testing.T) {
	for name, c := range map[string]struct {
		// after has the lines that follow a worker's "sent" line, given that. The last one is a request that comes too soon.
		after func(sent journal.Request) []journal.Request
		want  journal.ViolationKind
	}{
		"two workers at an own server": {func(sent journal.Request) []journal.Request {
			sent.Worker = "other"
			return []journal.Request{later(sent, journal.Sent, second)}
		}, journal.HostPauseViolation},
		"a permit from before a restart": {func(sent journal.Request) []journal.Request {
			opened := journal.Request{At: sent.At.Add(second), Kind: journal.Opened, Politeness: &journal.Politeness{}, Out: []time.Time{sent.At}}
			sent.Worker = ""
			return []journal.Request{opened, later(sent, journal.Sent, 20*second)}
		}, journal.HostPauseViolation},
		"a lost answer": {func(sent journal.Request) []journal.Request {
			lost := later(sent, journal.Done, 32*second)
			lost.Lost, lost.Took = true, 32*second
			return []journal.Request{lost, later(sent, journal.Sent, 91*second)}
		}, journal.RetryAfterViolation},
		"a late 429": {func(sent journal.Request) []journal.Request {
			lost, late := later(sent, journal.Done, 32*second), later(sent, journal.Late, 40*second)
			lost.Lost, lost.Took, late.Status, late.RetryAfter = true, 32*second, http.StatusTooManyRequests, time.Hour
			return []journal.Request{lost, late, later(sent, journal.Sent, time.Hour)}
		}, journal.RetryAfterViolation},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				sent := journal.Request{At: time.Now(), Kind: journal.Sent, URL: "http://own.test/robots.txt", Own: true, Worker: "w"}
				must(0, r.opts.Journal.Write(sent))
				for _, line := range c.after(sent) {
					must(0, r.opts.Journal.Write(line))
				}
				if report, _ := r.crawler.Auditor.Audit(); len(report.Violations) != 1 || report.Violations[0].Kind != c.want || report.Requests != 2 {
					t.Errorf("%+v; want 2 requests, and a violation of the kind %s", report, c.want)
				}
			})
		})
	}
}

func later(line journal.Request, kind journal.RequestKind, by time.Duration) journal.Request {
	line.Kind, line.At = kind, line.At.Add(by)
	return line
}
