// Package websub subscribes to the hubs that followed feeds name, and hands their signed pushes to the crawler.
// Leases and secrets are in the store before a hub hears of them, and a push is acknowledged once it is there too.
package websub

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/crawl"
	"freshet/internal/journal"
	"freshet/internal/notify"
	"freshet/internal/outbound"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// CallbackPath, under the public URL and followed by a lease's id, is where hubs reach the Subscriber.
const CallbackPath = "/websub/"

const (
	reviewEvery = time.Minute
	// hubPause is the pause between two requests to one hub, which may serve thousands of our topics.
	hubPause = 200 * time.Millisecond
)

// Options are what a Subscriber needs.
type Options struct {
	Store     *store.Store
	Journal   *journal.Journal
	Crawler   *crawl.Crawler
	PublicURL string
}

// Subscriber keeps a subscription for each of the crawler's topics. It is safe for concurrent use.
type Subscriber struct {
	opts   Options
	client outbound.Client
	woken  notify.Signal
	// large bounds the large pushes that are in memory.
	large *semaphore.Weighted

	// changing is held from reading a subscription until its change is on the disk. mu guards only the maps.
	changing sync.Mutex
	mu       sync.RWMutex
	byURL    map[string]subscription
	urlByID  map[string]string
}

// New returns a subscriber that knows the stored leases. It contacts nobody.
func New(opts Options) (*Subscriber, error) {
	s := &Subscriber{
		opts: opts, woken: notify.New(), large: semaphore.NewWeighted(maxLarge),
		client: outbound.Client{Guard: opts.Crawler.Guard, Journal: opts.Journal, UserAgent: opts.Crawler.UserAgent},
		byURL:  map[string]subscription{}, urlByID: map[string]string{},
	}
	return s, opts.Store.View(func(tx *store.Tx) error {
		return subscriptions.Scan(tx, "", func(_ string, sub subscription) bool {
			s.cache(sub)
			return true
		})
	})
}

func (s *Subscriber) get(url string) subscription {
	s.mu.RLock()
	defer s.mu.RUnlock()
	sub := s.byURL[url]
	sub.URL = url
	return sub
}

// cache puts a subscription in the maps, or takes out one that has ended.
func (s *Subscriber) cache(sub subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.byURL[sub.URL].Leases {
		delete(s.urlByID, l.ID)
	}
	for _, l := range sub.Leases {
		s.urlByID[l.ID] = sub.URL
	}
	if s.byURL[sub.URL] = sub; sub.ended() {
		delete(s.byURL, sub.URL)
	}
}

func (s subscription) ended() bool { return s.Fingerprint == "" && len(s.Leases) == 0 }

// update changes a subscription, on the disk first.
func (s *Subscriber) update(url string, change func(*subscription)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	sub, now := s.get(url), time.Now()
	sub.Leases = slices.DeleteFunc(slices.Clone(sub.Leases), func(l lease) bool { return !l.Expires.After(now) })
	change(&sub)
	err := s.opts.Store.Update(func(tx *store.Tx) error {
		if sub.ended() {
			return subscriptions.Delete(tx, url)
		}
		return subscriptions.Put(tx, url, sub)
	})
	if err == nil {
		s.cache(sub)
	}
	return err
}

// Wake has Run look at the topics now, as it does every minute.
func (s *Subscriber) Wake() { s.woken.Notify() }

// hubTask is work for one hub. It returns how long that hub has asked to be left alone.
type hubTask func(context.Context) (pause time.Duration, err error)

// Run subscribes, renews and unsubscribes until ctx ends. Each hub has one request at a time, and a slow one holds up no other.
func (s *Subscriber) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	var busy sync.Map
	for {
		tasks, wait, err := s.plan(time.Now())
		if err != nil {
			slog.Warn("the WebSub subscriptions cannot be kept up", "error", err)
		}
		for host, list := range tasks {
			if _, taken := busy.LoadOrStore(host, true); !taken {
				workers.Go(func() {
					runTasks(ctx, list)
					busy.Delete(host)
					s.Wake()
				})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-s.woken:
		case <-s.opts.Crawler.Feeds.TopicsChanged():
		case <-time.After(wait):
		}
		_ = timeutil.Sleep(ctx, hubPause) // a crawl of many feeds would otherwise cause a new plan for each
	}
}

func runTasks(ctx context.Context, list []hubTask) {
	for i := 0; i < len(list) && ctx.Err() == nil; i++ {
		pause, err := list[i](ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("a WebSub subscription cannot be stored", "error", err)
			pause = reviewEvery
		}
		if timeutil.Sleep(ctx, max(pause, hubPause)) != nil || pause > 0 {
			return // the plan is stale
		}
	}
}

// plan returns the tasks that are due, by the host of their hub, and how long it is until the next task is due.
func (s *Subscriber) plan(now time.Time) (tasks map[string][]hubTask, wait time.Duration, err error) {
	topics, err := s.opts.Crawler.Feeds.Topics()
	if err != nil {
		return nil, reviewEvery, err
	}
	tasks, wait = map[string][]hubTask{}, reviewEvery
	add := func(hub string, e hubTask) { tasks[weburl.Host(hub)] = append(tasks[weburl.Host(hub)], e) }
	followed := map[string]crawl.Topic{}
	for _, topic := range topics {
		if topic.Private {
			continue
		}
		followed[topic.URL] = topic
		if sub := s.get(topic.URL); s.due(sub, topic, now) {
			hub := sub.nextHub(topic)
			add(hub, func(ctx context.Context) (time.Duration, error) { return s.subscribe(ctx, topic, hub) })
		} else {
			wait = min(wait, sub.Next.Sub(now))
		}
	}

	s.mu.RLock()
	defer s.mu.RUnlock()
	for url, sub := range s.byURL {
		topic, ok := followed[url]
		for _, l := range sub.Leases {
			if l.State != leaving && l.Expires.After(now) && !l.serves(topic) {
				add(l.Hub, func(ctx context.Context) (time.Duration, error) { return s.unsubscribe(ctx, url, l) })
			}
		}
		lasts := slices.ContainsFunc(sub.Leases, func(l lease) bool { return l.Expires.After(now) })
		if !ok && (sub.Fingerprint != "" || !lasts) {
			tasks[""] = append(tasks[""], func(context.Context) (time.Duration, error) {
				return 0, s.update(url, func(sub *subscription) { *sub = subscription{URL: url, Leases: sub.Leases} })
			})
		}
	}
	return tasks, wait, nil
}

func (s *Subscriber) due(sub subscription, topic crawl.Topic, now time.Time) bool {
	return sub.Fingerprint != s.fingerprint(topic) || !sub.Next.After(now)
}

func (s *Subscriber) fingerprint(topic crawl.Topic) string {
	return strings.Join(append([]string{s.opts.PublicURL, topic.Self}, topic.Hubs...), " ")
}
