package journal

import "time"

// Call records a request to a hub or a webhook. It names only the origin, because the rest of such a URL is often a secret.
type Call struct {
	At time.Time `json:"at"`
	// Kind is Sent or Done, as for a Request.
	Kind RequestKind `json:"kind"`
	// Purpose is what the call is for, in a word, such as subscribe or deliver.
	Purpose string `json:"purpose"`
	Origin  string `json:"origin"`
	Address string `json:"address"`
	// Status is 0 when no answer came, and Error then says why.
	Status int           `json:"status,omitempty"`
	Error  string        `json:"error,omitempty"`
	Took   time.Duration `json:"took_ns,omitempty"`
}

// Stream implements Event.
func (Call) Stream() Stream { return "calls" }

// When implements Event.
func (c Call) When() time.Time { return c.At }
