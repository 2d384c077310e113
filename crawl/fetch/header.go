package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// forever stands for any longer time, and leaves room to add to it.
const forever = 100 * 365 * 24 * time.Hour

// StatusLine returns the status with its name.
func (r Response) StatusLine() string {
	return strings.TrimSpace(fmt.Sprint(r.Status, " ", http.StatusText(r.Status)))
}

// Permanent reports whether the response is a redirect whose target replaces the URL.
func (r Response) Permanent() bool {
	return r.Status == http.StatusMovedPermanently || r.Status == http.StatusPermanentRedirect
}

// Location returns where a redirect leads, or "" if the response is none or leads to no web address.
func (r Response) Location() string {
	temporary := r.Status == http.StatusFound || r.Status == http.StatusSeeOther || r.Status == http.StatusTemporaryRedirect
	location := r.Header.Get("Location")
	if location == "" || (!temporary && !r.Permanent()) {
		return ""
	}
	target, _ := weburl.Resolve(r.URL, location)
	return target
}

// retryAfter returns the wait that the response asks for: at least a second if it has the header at all.
func (r Response) retryAfter(now time.Time) time.Duration {
	var longest time.Duration
	for _, value := range r.Header.Values("Retry-After") {
		longest = max(longest, time.Second, r.wait(value, now))
	}
	return longest
}

// wait reads a Retry-After. A number of seconds that comes to decades is a Unix time, perhaps in milliseconds.
func (r Response) wait(value string, now time.Time) time.Duration {
	switch n, _ := strconv.ParseInt(strings.Trim(value, `" `), 10, 64); {
	case 1e9 <= n && n < 1e10:
		return time.Unix(n, 0).Sub(r.date(now))
	case 1e12 <= n && n < 1e13:
		return time.UnixMilli(n).Sub(r.date(now))
	}
	return max(seconds(value), r.until(value, now))
}

// LastModified returns that header, unless it lies in the future: a server that compares dates would answer 304 until then.
func (r Response) LastModified(now time.Time) string {
	value := r.Header.Get("Last-Modified")
	if modified, err := http.ParseTime(value); err == nil && modified.After(timeutil.Earlier(r.date(now), now.Add(24*time.Hour)).Add(time.Minute)) {
		return ""
	}
	return value
}

// Lifetime returns how long the response says that it stays fresh.
func (r Response) Lifetime(now time.Time) time.Duration {
	lifetime := r.until(r.Header.Get("Expires"), now)
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(r.Header.Values("Cache-Control"), ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-cache", "no-store":
			if value == "" {
				return 0
			}
		case "max-age":
			lifetime = seconds(value)
		}
	}
	return max(0, lifetime-seconds(r.Header.Get("Age")))
}

// date returns the time on the site's clock, which may differ from ours.
func (r Response) date(now time.Time) time.Time {
	if theirs, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		return theirs
	}
	return now
}

func (r Response) until(date string, now time.Time) time.Duration {
	then, err := http.ParseTime(date)
	if err != nil {
		return 0
	}
	return min(max(0, then.Sub(r.date(now))), forever)
}

func seconds(text string) time.Duration {
	n, err := strconv.ParseFloat(strings.Trim(text, `" `), 64)
	if (err != nil && !errors.Is(err, strconv.ErrRange)) || !(n > 0) {
		return 0
	}
	return time.Duration(min(n, forever.Seconds()) * float64(time.Second))
}
