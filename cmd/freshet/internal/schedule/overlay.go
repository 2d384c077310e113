package schedule

import "time"

// Overlay is what the early builds for a full overlay remember across restarts.
type Overlay struct {
	// Tried is when the last one began, whatever became of it.
	Tried time.Time `json:"tried"`
}

// Due says whether to build now. However fast the overlay fills, that is at most hourly.
func (o Overlay) Due(now time.Time, full bool) bool {
	return full && now.Sub(o.Tried).Abs() >= time.Hour
}
