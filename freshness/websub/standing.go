package websub

import (
	"cmp"
	"slices"
	"time"

	"freshet/crawl"
	"freshet/internal/textfmt"
)

// Standing is how the subscription to a topic stands. Whatever it says, the topic is still polled.
type Standing struct {
	Source string `json:"source"`
	Topic  string `json:"topic"`
	Hub    string `json:"hub"`
	// Until is the end of the lease, if there is one.
	Until *time.Time `json:"until"`
	// Silent says that the hub has verified the subscription but failed to push a new entry.
	Silent bool `json:"silent,omitempty"`
	// Problem says of the hub why nothing comes from it.
	Problem string `json:"problem,omitempty"`
}

// Standings lists the topics in the order of their URLs.
func (s *Subscriber) Standings() ([]Standing, error) {
	topics, err := s.opts.Crawler.Feeds.Topics()
	return s.standings(topics), err
}

// Silent lists only the silent ones, and is cheap enough for a status page.
func (s *Subscriber) Silent() ([]Standing, error) {
	topics, err := s.opts.Crawler.Feeds.UnpushedTopics()
	return slices.DeleteFunc(s.standings(topics), func(s Standing) bool { return !s.Silent }), err
}

func (s *Subscriber) standings(topics []crawl.Topic) []Standing {
	standings, now := make([]Standing, 0, len(topics)), time.Now()
	for _, topic := range topics {
		sub := s.get(topic.URL)
		standing := Standing{Source: topic.Source, Topic: topic.URL, Hub: cmp.Or(sub.Hub, topic.Hubs[0]), Problem: sub.Problem}
		if topic.Private {
			standing.Problem = "it is not asked, because the feed names no self link, and its address may hold a token"
		} else if l, ok := sub.current(now); ok && l.serves(topic) {
			standing.Hub, standing.Until = l.Hub, &l.Expires
			if standing.Silent = topic.Unpushed.After(sub.Since); standing.Silent {
				standing.Problem = "it is silent: an entry that appeared " + textfmt.Duration(now.Sub(topic.Unpushed)) + " ago was found by polling, and nothing has been pushed since"
			}
		} else if sub.Tries > 1 && sub.Problem == "" {
			standing.Problem = "it takes our requests but verifies none; check that it can reach public_url"
		}
		standings = append(standings, standing)
	}
	return standings
}
