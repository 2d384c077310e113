package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// maxJarBytes bounds a jar. The oldest cookies go first.
const maxJarBytes = 128 << 10

// Jar holds cookies. Unlike that of package cookiejar, which it uses for the rules, it is plain data and is told the time, so a
// session can move between machines whose clocks differ. The zero Jar is empty.
type Jar []keptCookie

type keptCookie struct {
	// Scheme, Host and Folder are those of the URL that has set it.
	Scheme, Host, Folder      string
	Name, Value, Domain, Path string
	Quoted, Secure            bool
	Expires                   time.Time `json:",omitzero"`
}

func (c keptCookie) replaces(old keptCookie) bool {
	return c.Name == old.Name && c.Host == old.Host && c.Domain == old.Domain && c.Path == old.Path && c.Folder == old.Folder
}

func (c keptCookie) size() int {
	const overhead = 128
	return overhead + len(c.Host) + len(c.Folder) + len(c.Name) + len(c.Value) + len(c.Domain) + len(c.Path)
}

// set keeps the cookies of the response from a URL.
func (j *Jar) set(from *url.URL, cookies []*http.Cookie, now time.Time) {
	for _, c := range cookies {
		kept := keptCookie{
			Scheme: from.Scheme, Host: from.Host, Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path,
			Quoted: c.Quoted, Secure: c.Secure, Expires: c.Expires,
		}
		if !strings.HasPrefix(c.Path, "/") {
			kept.Folder, _ = path.Split(from.Path)
		}
		if c.MaxAge != 0 {
			kept.Expires = now.Add(time.Duration(min(float64(c.MaxAge), forever.Seconds())) * time.Second)
		}
		*j = append(slices.DeleteFunc(*j, kept.replaces), kept)
	}
	for i, room := len(*j)-1, maxJarBytes; i >= 0; i-- {
		if room -= (*j)[i].size(); room < 0 {
			*j = (*j)[i+1:]
			return
		}
	}
}

// cookies returns those to send to a URL.
func (j Jar) cookies(to *url.URL, now time.Time) []*http.Cookie {
	if len(j) == 0 {
		return nil
	}
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	for _, c := range j {
		cookie := &http.Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Quoted: c.Quoted, Secure: c.Secure}
		if !c.Expires.IsZero() && !c.Expires.After(now) {
			cookie.MaxAge = -1
		}
		jar.SetCookies(&url.URL{Scheme: c.Scheme, Host: c.Host, Path: c.Folder}, []*http.Cookie{cookie})
	}
	return jar.Cookies(to)
}
