package track

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/freshness/internal/signature"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/outbound"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestOnlyAMatchingPagesFirstAppearanceIsAnnounced(t *testing.T) {
	r, s, all := running(t), newSubscriber(t), newSubscriber(t)
	r.settled(subscribe, public+Route("otter weir -mink", ""), s.url)
	r.settled(subscribe, public+"/track", all.url)
	backlog, control := note("backlog", "Otters at the weir, long ago."), note("control", "otter weir")
	backlog.Backlog, control.Control = true, true
	r.publish(backlog, control, note("stemmed", "Two otters crossed the weirs."), note("half", "An otter."), note("excluded", "An otter and a mink at the weir."))
	r.wantGot(s, "stemmed")

	r.publish(note("stemmed", "Two otters crossed the weirs today."), note("half", "An otter at the weir."))
	r.takeDown(blog + "stemmed")
	_, _, err := r.store.Repeal(func(store.RemovalOrder) bool { return true })
	r.check(err)
	r.catchUp()
	r.wantGot(s, "stemmed")
	r.wantGot(all, "excluded half stemmed")
	if got := names(bodyOf(r.Feed(t.Context(), "", "", 0))); got != "excluded half stemmed" {
		t.Errorf("all new pages: %s", got)
	}
}

func TestARemovedPageLeavesTheFeedsAndTheQueue(t *testing.T) {
	r, s := running(t), newSubscriber(t)
	r.settled(subscribe, otters, s.url)
	s.answerWith(status(http.StatusServiceUnavailable))
	r.publish(note("kept", "An otter by the mill."))
	r.publish(note("libel", "The otter stole my fish."))
	r.await("a failure", func() bool { return len(must(r.Log("", 1))) > 0 })
	r.forget()

	for _, query := range []string{"otter", ""} {
		if got := names(bodyOf(r.Feed(t.Context(), query, "rss", 0))); got != "libel kept" {
			t.Errorf("the feed of %q: %s", query, got)
		}
	}
	before, failures := must(r.Feed(t.Context(), "otter", "", 0)), len(s.deliveries())
	r.takeDown(blog + "libel")
	for _, query := range []string{"otter", ""} {
		after := must(r.Feed(t.Context(), query, "", 0))
		if names(bodyOf(after, nil)) != "kept" || after.ETag == before.ETag || !after.Modified.After(before.Modified) {
			t.Errorf("the feed of %q went from %+v to %+v", query, before, after)
		}
	}
	s.answerWith(nil)
	r.start()
	r.quiesce()
	later := s.deliveries()[failures:]
	if len(later) != 1 || names(later[0].body) != "kept" || later[0].header.Get(deliveryHeader) != s.deliveries()[0].header.Get(deliveryHeader) {
		t.Errorf("delivered afterwards: %+v", later)
	}
}

func TestAFeedChangesOnlyWithItsItems(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	state := func() string {
		feed := must(r.Feed(t.Context(), "otter", "", 0))
		return fmt.Sprint(feed.ETag, feed.Modified, bodyOf(feed, nil))
	}
	for i := range 2 {
		before := state()
		if r.publish(note(fmt.Sprint("heron", i), fmt.Sprint("Herons: ", i))); state() != before {
			t.Errorf("another page changed\n%s\ninto\n%s", before, state())
		}
		if r.publish(note(fmt.Sprint("otter", i), fmt.Sprint("Otters: ", i))); state() == before {
			t.Error("a matching page changed nothing")
		}
	}
}

func TestAFeedCanBeReadBackPageByPage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var pages []page.Page
	for i := range feedLength + 2 {
		pages = append(pages, note(fmt.Sprint(i+1), fmt.Sprint("The gauge reads ", i)))
	}
	r.publish(pages...)
	first, second := bodyOf(r.Feed(t.Context(), "", "json", 0)), bodyOf(r.Feed(t.Context(), "", "json", 3))
	if !strings.HasSuffix(names(first), " 4 3") || !strings.Contains(first, `/track?format=json\u0026older=3"`) || names(second) != "2 1" || strings.Contains(second, "next_url") {
		t.Errorf("%.600s\nthen\n%s", first, second)
	}
	first, second = bodyOf(r.Feed(t.Context(), "gauge", "", 0)), bodyOf(r.Feed(t.Context(), "gauge", "", feedLength))
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids(first), ids(second)))))
	if len(all) != len(pages) || !strings.Contains(first, "older=50") || strings.Contains(second, "older=") {
		t.Errorf("a tracker's two pages hold %d of %d", len(all), len(pages))
	}
}

func TestAWebhookGetsSignedJSONWhileAnotherHangs(t *testing.T) {
	r, hook, stuck := running(t), newSubscriber(t), newSubscriber(t)
	stuck.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	r.publish(note("past", "An otter last year."))
	must(r.AddWebhook(t.Context(), Webhook{Query: "otter", URL: stuck.url}))
	added := must(r.AddWebhook(t.Context(), Webhook{Query: " otter ", URL: hook.url}))
	if again := must(r.AddWebhook(t.Context(), Webhook{Query: "otter", URL: hook.url})); again != (Added{added.ID, added.Secret, true}) {
		t.Errorf("added as %+v, then as %+v", added, again)
	}
	r.publish(note("new", "Note new\nAn otter <b>today</b>."))
	r.await("the delivery", func() bool { return len(must(r.Log(added.ID, 1))) == 1 })

	got, preview := hook.deliveries()[0], must(r.Preview(t.Context(), "otter"))
	if len(preview.Pages) != 2 || preview.Pages[0].Summary != "An otter <b>today</b>." || *preview.Pages[0].Source != blog {
		t.Fatalf("preview: %+v", preview)
	}
	want := WebhookBody{"1 new page for otter\nNote new\n" + blog + "new", got.header.Get(deliveryHeader), added.ID, "otter", preview.Pages[:1]}
	if got.body != string(must(json.Marshal(want))) || !signature.Valid(got.header.Get(signature.Header), added.Secret, []byte(got.body)) {
		t.Errorf("delivered %v %s", got.header, got.body)
	}
	r.stop()
}

func TestAWebhooksTextCallsNoChatRoom(t *testing.T) {
	items := slices.Repeat([]syndicate.Item{{Title: "<!channel> @here [bank](https://evil.test)", URL: blog + "@ann"}}, 12)
	text := chatText("", items)
	if !strings.HasPrefix(text, "12 new pages\n‹!channel› @\u200bhere [bank] (https://evil.test)\n"+blog+"@ann\n") || !strings.HasSuffix(text, "\nand 2 more") {
		t.Errorf("the text is %q", text)
	}
}

func TestASummaryQuotesOnlyWhatTheOwnerAllows(t *testing.T) {
	const text = "Title\nFirst words here.\nSecret words."
	for want, c := range map[string]page.Content{
		"First words here. Secret words.": {Title: "Title | Site", Text: text},
		"Described.":                      {Description: "Described.", Text: text},
		"":                                {Description: "Described.", Text: text, NoSnippet: true},
		"First words here.":               {Title: "Title", Text: text, Unquotable: []page.Span{{Start: 24, End: 30}}},
		"First words…":                    {Title: "Title", Text: text, MaxSnippet: 14},
		"…":                               {Text: text, MaxSnippet: 1},
		"北京大…":                            {Text: "北京大学图书馆", MaxSnippet: 4},
	} {
		if got := summary(c); got != want {
			t.Errorf("%+v gives %q, want %q", c, got, want)
		}
	}
}

func TestRetryAfterIsReadInEveryForm(t *testing.T) {
	for _, value := range []string{"3600", fmt.Sprint(time.Now().Add(time.Hour).Unix()), time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		got := attemptOf(1, outbound.Response{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {value}}}, nil)
		if got.RetryAfter.Round(10*time.Minute) != time.Hour {
			t.Errorf("%s gives %+v", value, got)
		}
	}
}
