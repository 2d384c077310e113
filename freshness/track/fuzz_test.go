package track

import (
	"net/url"
	"testing"

	"freshet/internal/weburl"
)

func FuzzATopicIsFoundAgainAtItsOwnAddress(f *testing.F) {
	for _, address := range []string{otters, public + "/track", public + "/track?format=RSS&q=+a++%22b%22+site:c.test", public + "/relay?feed=" + blog, blog} {
		f.Add(address)
	}
	r := newRig(f)
	f.Fuzz(func(t *testing.T, address string) {
		first, err := r.parseTopic(t.Context(), address)
		if err != nil {
			return
		}
		if second, err := r.parseTopic(t.Context(), public+first.route(nil)); err != nil || second != first {
			t.Errorf("%q is %+v, whose address gives %+v, %v", address, first, second, err)
		}
	})
}

func FuzzACallbackKeepsItsHost(f *testing.F) {
	for _, address := range []string{"https://a.test/in?token=x#y", " HTTP://A.test:80", "https://u:p@a.test/", "http://a.test//b.test/", `http://a.test\@b.test/`} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		callback, err := parseCallback(address)
		if err != nil {
			return
		}
		if u, err := url.Parse(callback); err != nil || u.User != nil || u.Scheme+"://"+u.Host != weburl.Origin(normal(address)) {
			t.Errorf("%q is called at %q: %v", address, callback, err)
		}
	})
}
