package websub

import (
	"cmp"
	"slices"
	"time"

	"freshet/crawl"
	"freshet/internal/textfmt"
)

// Status is the state of the subscription to a topic. Whatever it says, the topic is still polled.
type Status struct {
	Source string `json:"source"`
	Topic  string `json:"topic"`
	Hub    string `json:"hub"`
	// Until is the end of the lease, if there is one.
	Until *time.Time `json:"until"`
	// Silent says that the hub has verified the subscription but failed to push a new entry.
	Silent bool `json:"silent,omitempty"`
	// Problem says why nothing comes from the hub.
	Problem string `json:"problem,omitempty"`
}

// Statuses lists the topics in the order of their URLs.
func (s *Subscriber) Statuses() ([]Status, error) {
	topics, err := s.opts.Crawler.Feeds.Topics()
	return s.statuses(topics), err
}

// Silent lists only the silent ones, and is cheap enough for a status page.
func (s *Subscriber) Silent() ([]Status, error) {
	topics, err := s.opts.Crawler.Feeds.UnpushedTopics()
	return slices.DeleteFunc(s.statuses(topics), func(s Status) bool { return !s.Silent }), err
}

func (s *Subscriber) statuses(topics []crawl.Topic) []Status {
	statuses, now := make([]Status, 0, len(topics)), time.Now()
	for _, topic := range topics {
		sub := s.get(topic.URL)
		status := Status{Source: topic.Source, Topic: topic.URL, Hub: cmp.Or(sub.Hub, topic.Hubs[0]), Problem: sub.Problem}
		if topic.Private {
			status.Problem = "it is not asked, because the feed names no self link, and its address may hold a token"
		} else if l, ok := sub.current(now); ok && l.serves(topic) {
			status.Hub, status.Until = l.Hub, &l.Expires
			if status.Silent = topic.Unpushed.After(sub.Since); status.Silent {
				status.Problem = "it is silent: an entry that appeared " + textfmt.Duration(now.Sub(topic.Unpushed)) + " ago was found by polling, and nothing has been pushed since"
			}
		} else if sub.Tries > 1 && sub.Problem == "" {
			status.Problem = "it takes our requests but verifies none; check that it can reach public_url"
		}
		statuses = append(statuses, status)
	}
	return statuses
}
