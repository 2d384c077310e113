package fetch

import "freshet/internal/weburl"

// Overrule is what the operator has overruled at one origin. It holds only while that origin is the operator's own server.
type Overrule struct {
	Origin          string
	Robots, NoIndex bool
}

// overrule returns what is overruled for the request, given whether it goes to an own server.
func (a Ask) overrule(own bool) Overrule {
	if !own || a.RobotsFor != "" || a.Overrule.Origin != weburl.Origin(a.URL) {
		return Overrule{}
	}
	return a.Overrule
}
