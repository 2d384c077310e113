package journal

import "time"

// Via is the way by which the operator asked for something.
type Via string

// A request that carries the API token counts as a script.
const (
	ViaCommand Via = "command"
	ViaConsole Via = "console"
	ViaScript  Via = "script"
)

// ActionState is how far an action has come.
type ActionState string

// An action that was Stopped was cancelled, by the operator or by the daemon's end.
const (
	ActionRunning ActionState = "running"
	ActionDone    ActionState = "done"
	ActionFailed  ActionState = "failed"
	ActionStopped ActionState = "stopped"
)

// Action records what the operator did: one line as it begins and one as it ends, both with the same Began.
type Action struct {
	At    time.Time   `json:"at"`
	Began time.Time   `json:"began"`
	Via   Via         `json:"via"`
	Name  string      `json:"name"`
	State ActionState `json:"state"`
	// Subject says what it was done to, without any secret.
	Subject string `json:"subject,omitempty"`
}

// Stream implements Event.
func (Action) Stream() Stream { return "actions" }

// When implements Event.
func (a Action) When() time.Time { return a.At }
