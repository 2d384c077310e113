package auth

import (
	"maps"
	"slices"
	"sync"
	"time"

	"freshet/internal/notify"
)

// maxEnded bounds the memory of sessions that were signed out.
const maxEnded = 100_000

// SignOuts holds in memory the sessions that were signed out, until they would have expired. It stops a copied cookie.
// A session is known by its salt, which is random and says nothing of the visitor.
type SignOuts struct {
	// Added is notified of each sign-out on this machine.
	Added notify.Signal

	mu    sync.Mutex
	ended map[salt]signOut
}

type signOut struct {
	expiry time.Time
	here   bool
}

// SignOut is a session that has ended, as one machine tells another. Left is how much longer it has to be refused.
type SignOut struct {
	Session []byte        `json:"session"`
	Left    time.Duration `json:"left"`
}

func (s *SignOuts) has(session salt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ended := s.ended[session]
	return ended
}

func (s *SignOuts) add(here bool, list ...SignOut) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.ended, func(_ salt, o signOut) bool { return now.After(o.expiry) })
	for _, o := range list {
		if len(o.Session) == saltSize && len(s.ended) < maxEnded && !s.ended[salt(o.Session)].here {
			s.ended[salt(o.Session)] = signOut{now.Add(o.Left), here}
		}
	}
}

// Adopt takes in the sign-outs of another machine.
func (s *SignOuts) Adopt(list []SignOut) { s.add(false, list...) }

// MadeHere returns the sign-outs on this machine, the latest first.
func (s *SignOuts) MadeHere() (list []SignOut) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for session, o := range s.ended {
		if left := time.Until(o.expiry); o.here && left > 0 {
			list = append(list, SignOut{session[:], left})
		}
	}
	slices.SortFunc(list, func(a, b SignOut) int { return int(b.Left - a.Left) })
	return list
}
