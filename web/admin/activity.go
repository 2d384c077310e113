package admin

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
)

func (s *Server) activityTopic() topic {
	return topic{pages: []adminPage{{Path: "/admin/activity", Title: "Activity", Template: "activity", Load: s.activity}}}
}

func (s *Server) activity(x exchange) (any, error) {
	const most = 1000
	return list(x, s.latestActions(most), func(a journal.Action) string {
		return strings.Join([]string{a.Name, a.Subject, string(a.Via), string(a.State)}, " ")
	}), nil
}

// record journals an action's state. A failure is only logged: on a full disk, the action may be what frees space.
func (s *Server) record(action journal.Action, state journal.ActionState) {
	action.At, action.State = time.Now().UTC(), state
	write := s.Journal.Append
	if state == journal.ActionRunning {
		write = s.Journal.Write
	}
	if err := write(action); err != nil {
		slog.Warn("an action could not be journalled", "action", action.Name, "error", err)
	}
}

// latestActions returns at most so many, newest first.
func (s *Server) latestActions(most int) (actions []journal.Action) {
	const day = 24 * time.Hour
	now := time.Now()
	for _, back := range []time.Duration{day, 30 * day, 3650 * day} { // a busy journal is not read from its start
		if actions = s.actionsBetween(now.Add(-back), now.Add(day)); len(actions) >= most {
			break
		}
	}
	slices.Reverse(actions)
	return actions[:min(len(actions), most)]
}

// actionsBetween gives each action once, in its latest state. `doctor` reports the lines that cannot be read.
func (s *Server) actionsBetween(from, to time.Time) []journal.Action {
	type key struct {
		began time.Time
		name  string
	}
	actions, places := []journal.Action{}, map[key]int{}
	for action, err := range journal.Read[journal.Action](s.Journal.Dir(), from, to) {
		if err != nil {
			continue
		}
		if action.State == journal.ActionRunning && action.Began.Before(s.Started()) {
			action.State = journal.ActionStopped // unless its end follows, its process was killed
		}
		k := key{action.Began, action.Name}
		if i, begun := places[k]; begun {
			actions[i] = action
		} else {
			places[k], actions = len(actions), append(actions, action)
		}
	}
	return actions
}
