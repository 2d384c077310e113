package describe

import (
	"fmt"
	"strings"
	"time"

	"freshet/freshness/track"
	"freshet/internal/textfmt"
)

// Tracked is the query or the feed that a subscriber is told of.
func Tracked(s track.Subscriber) string {
	switch {
	case s.Query != nil:
		return *s.Query
	case s.Webhook:
		return "(all new pages)"
	}
	return s.Topic
}

// Receiver says where a subscriber is, and how its deliveries stand.
func Receiver(s track.Subscriber) []string {
	how := "webhook at " + s.Callback
	if s.Expires != nil {
		how = "WebSub subscriber at " + s.Callback + " until " + s.Expires.Format(time.DateTime+" MST")
	}
	return present(how,
		when(len(s.Groups) > 0, "with the pages of "+strings.Join(s.Groups, ", ")),
		when(s.Waiting > 0, textfmt.Count(s.Waiting, "delivery")+" waiting"),
		when(s.Failures > 0, textfmt.Count(s.Failures, "failure")+" in a row"))
}

// Attempt gives the details of an attempt at delivery.
func Attempt(a track.Attempt) []string {
	details := []string{textfmt.Count(a.Items, "item"), fmt.Sprint("try ", a.Try)}
	if a.Status != nil {
		details = append(details, fmt.Sprint("status ", *a.Status))
	}
	return append(details, present(orEmpty(a.Problem))...)
}
