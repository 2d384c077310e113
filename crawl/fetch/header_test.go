package fetch

import (
	"net/http"
	"testing"
	"time"
)

var noon = time.Date(1994, 11, 6, 12, 0, 0, 0, time.UTC)

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "0": time.Second, "-5": time.Second, "NaN": time.Second, "99999999999999999999999": forever,
		"Sun, 06 Nov 1994 13:00:00 GMT": time.Hour, "Sunday, 06-Nov-94 13:00:00 GMT": time.Hour, "Sun Nov  6 13:00:00 1994": time.Hour,
		"1000000000": time.Unix(1e9, 0).Sub(noon), "1000000000000": time.Unix(1e9, 0).Sub(noon),
		"Fri, 31 Dec 9999 23:59:59 GMT": forever,
	} {
		if got := (Response{Header: http.Header{"Retry-After": {value}}}).retryAfter(noon); got != want {
			t.Errorf("%q: %s, want %s", value, got, want)
		}
	}
}

func TestLifetime(t *testing.T) {
	const later = "Sun, 06 Nov 1994 14:00:00 GMT"
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Cache-Control": {"public", `Max-Age="600"`}, "Expires": {later}, "Age": {"60"}}, 9 * time.Minute},
		{http.Header{"Expires": {later}}, 2 * time.Hour},
		{http.Header{"Expires": {"0"}}, 0},
		{http.Header{"Cache-Control": {"max-age=600, no-cache"}}, 0},
		{http.Header{"Cache-Control": {`no-cache="set-cookie", max-age=60`}}, time.Minute},
	} {
		if got := (Response{Header: c.header}).Lifetime(noon); got != c.want {
			t.Errorf("%v: %s, want %s", c.header, got, c.want)
		}
	}
}

func FuzzHeadersGiveUsableWaits(f *testing.F) {
	f.Add("1e400", `max-age="60", no-cache=x`, "Sun, 06 Nov 1994 13:00:00 GMT")
	f.Fuzz(func(t *testing.T, wait, cacheControl, date string) {
		r := Response{Header: http.Header{"Retry-After": {wait}, "Age": {wait}, "Expires": {wait}, "Cache-Control": {cacheControl}, "Date": {date}}}
		if after, lifetime := r.retryAfter(noon), r.Lifetime(noon); after < time.Second || after > forever || lifetime < 0 || lifetime > forever {
			t.Errorf("a wait of %s and a lifetime of %s", after, lifetime)
		}
	})
}
