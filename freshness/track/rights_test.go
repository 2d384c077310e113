package track

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/rights"
)

const wiki = "https://wiki.test/"

// oneKey is the key of the group hr. Requests come with it while presented is set.
type oneKey struct {
	mu                 sync.Mutex
	presented, revoked bool
}

func (k *oneKey) set(presented, revoked bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.presented, k.revoked = presented, revoked
}

func (k *oneKey) Presented(context.Context) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return map[bool]string{true: "id"}[k.presented]
}

func (k *oneKey) Holder(string) (rights.Visitor, bool, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return rights.Visitor{SignedIn: true, Groups: []string{"hr"}}, !k.revoked, nil
}

func withWiki(t *testing.T, key *oneKey, changes ...func(*rig)) *rig {
	r := running(t, append(changes, func(r *rig) { r.opts.Keys, r.config.Bot.Contact = key, "me@search.test" })...)
	r.allow("hr")
	return r
}

func (r *rig) allow(group string) {
	must(r.opts.Crawler.Sources.Add(r.t.Context(), []source.Config{{URL: wiki, Allow: []string{group}}}))
}

func closedNote(name, text string) page.Page {
	p := note(name, text)
	p.URL, p.Source, p.Feed = wiki+name, wiki, ""
	return p
}

func TestEachSubscriberGetsWhatItMaySee(t *testing.T) {
	key, outside := &oneKey{}, newSubscriber(t)
	r := withWiki(t, key, func(r *rig) { r.config.Hub.Ping = []string{outside.url} })
	stranger, ofAll, member, hook, groupsHook := newSubscriber(t), newSubscriber(t), newSubscriber(t), newSubscriber(t), newSubscriber(t)
	r.settled(subscribe, otters, stranger.url)
	r.settled(subscribe, public+"/track", ofAll.url)
	key.set(true, false)
	r.settled(subscribe, otters, member.url)
	must(r.AddWebhook(t.Context(), Webhook{URL: hook.url}))
	must(r.AddWebhook(t.Context(), Webhook{URL: groupsHook.url, Groups: []string{"hr"}}))

	text := strings.Repeat("The otter keeps the minutes of the long meeting by the weir. ", 10)
	closed, copied := closedNote("closed", text), note("copy", text)
	copied.Title = closed.Title
	r.publish(closed)
	r.wantGot(member, "closed")
	if got := fmt.Sprint(len(hook.deliveries()), len(groupsHook.deliveries()), len(outside.deliveries())); got != "0 1 0" {
		t.Errorf("the webhook, the group's webhook and the outside hub got %s messages", got)
	}

	r.publish(copied) // which is news only to those who never saw the original
	r.wantGot(member, "closed")
	for _, s := range []*subscriber{stranger, ofAll} {
		if r.wantGot(s, "copy"); strings.Contains(fmt.Sprint(s.deliveries()), wiki) {
			t.Errorf("a stranger got %s", s.deliveries())
		}
	}
}

func TestAWaitingDeliveryObeysTheRightsOfWhenItIsSent(t *testing.T) {
	for name, change := range map[string]func(*rig, *oneKey){
		"another group": func(r *rig, _ *oneKey) { r.allow("board") },
		"a revoked key": func(_ *rig, key *oneKey) { key.set(false, true) },
	} {
		t.Run(name, func(t *testing.T) {
			key, s := &oneKey{presented: true}, newSubscriber(t)
			r := withWiki(t, key)
			r.settled(subscribe, otters, s.url)
			r.forget()
			r.check(r.subs.load())
			r.publish(closedNote("closed", "An otter."))
			r.check(r.announce(t.Context()))
			if waiting := must(r.Subscribers())[0].Waiting; waiting != 1 {
				t.Fatalf("%d deliveries wait", waiting)
			}
			change(r, key)
			r.start()
			r.wantGot(s)
		})
	}
}

func TestAClosedHubTakesSubscribersOnlyWithAKey(t *testing.T) {
	key, s := &oneKey{}, newSubscriber(t)
	r := withWiki(t, key)
	r.settled(subscribe, otters, s.url)
	r.opts.Closed = true
	r.forget()
	r.check(r.sweep(t.Context()))
	if status := r.post(subscribe, otters, s.url); status != http.StatusForbidden || len(must(r.Subscribers())) > 0 {
		t.Errorf("a stranger gets %d, and the subscribers are %v", status, must(r.Subscribers()))
	}
}

func TestTheLinkToOlderItemsCountsNoHiddenPage(t *testing.T) {
	r := withWiki(t, &oneKey{})
	var pages []page.Page
	for i := range feedLength + 2 {
		pages = append(pages, note(fmt.Sprint("n", i), fmt.Sprint("Otter number ", i)), closedNote(fmt.Sprint("c", i), fmt.Sprint("Heron number ", i)))
	}
	r.publish(pages...)
	r.quiesce()
	first := bodyOf(r.Feed(t.Context(), "", "atom", 0))
	mark := must(strconv.ParseUint(regexp.MustCompile(`older=(\d+)`).FindStringSubmatch(first)[1], 10, 63))
	second := bodyOf(r.Feed(t.Context(), "", "atom", mark))
	if mark <= uint64(len(pages)) || names(second) != "n1 n0" || strings.Contains(first+second, wiki) || strings.Contains(second, "older=") {
		t.Errorf("the mark %d leads to %s", mark, second)
	}
	if guessed := names(bodyOf(r.Feed(t.Context(), "", "atom", 10))); guessed != "" {
		t.Errorf("a guessed number leads to %s", guessed)
	}
}
