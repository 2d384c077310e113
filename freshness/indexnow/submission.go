package indexnow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

const (
	// maxURLs is the protocol's limit, and maxBody leaves each of them 800 bytes.
	maxURLs = 10_000
	maxBody = 8 << 20
)

// keyFile is a key, and the file that is said to hold it.
type keyFile struct {
	File string `json:"file"`
	Key  string `json:"key"`
}

// submission is a well-formed request. Its URLs are distinct, in normal form and in the folder of its key file.
type submission struct {
	keyFile
	URLs []string  `json:"urls"`
	At   time.Time `json:"at"`
}

// reply is an answer of the protocol.
type reply struct {
	status int
	text   string
}

func replyf(status int, format string, args ...any) *reply {
	return &reply{status, fmt.Sprintf(format, args...)}
}

// request is a request as it was sent.
type request struct {
	Host        string   `json:"host"`
	Key         string   `json:"key"`
	KeyLocation string   `json:"keyLocation"`
	URLList     []string `json:"urlList"`
}

func readRequest(w http.ResponseWriter, r *http.Request) (m request, refusal *reply) {
	if r.Method != http.MethodPost {
		query := r.URL.Query()
		return request{Key: query.Get("key"), KeyLocation: query.Get("keyLocation"), URLList: query["url"]}, nil
	}
	body, err := io.ReadAll(textfile.NewReader(http.MaxBytesReader(w, r.Body, maxBody)))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return m, replyf(http.StatusBadRequest, "the body is over %d MiB; send fewer URLs at a time", maxBody>>20)
	}
	if err != nil || json.Unmarshal(body, &m) != nil || m.Host == "" {
		return m, replyf(http.StatusBadRequest, `the body must be JSON such as {"host": "example.org", "key": "KEY", "urlList": ["https://example.org/page"]}`)
	}
	return m, nil
}

var keyForm = regexp.MustCompile(`^[a-zA-Z0-9-]{8,128}$`)

func (m request) parse() (s submission, refusal *reply) {
	switch s.Key = strings.TrimSpace(m.Key); {
	case s.Key == "" || len(m.URLList) == 0:
		return s, replyf(http.StatusBadRequest, "give a key and at least one URL, as in /indexnow?url=URL&key=KEY")
	case len(m.URLList) > maxURLs:
		return s, replyf(http.StatusBadRequest, "a request may have %d URLs; this one has %d", maxURLs, len(m.URLList))
	case !keyForm.MatchString(s.Key):
		return s, replyf(http.StatusUnprocessableEntity, "a key is 8 to 128 letters, digits and hyphens")
	}
	for i, raw := range m.URLList {
		normal, err := weburl.Normalize(raw)
		if err != nil {
			return s, replyf(http.StatusBadRequest, "URL %d is not an absolute http or https URL", i+1)
		}
		s.URLs = append(s.URLs, weburl.WithRoute(normal, raw))
	}
	if m.Host != "" && !onHost(s.URLs[0], m.Host) {
		return s, replyf(http.StatusUnprocessableEntity, "%s is not on the host that the request names", s.URLs[0])
	}
	if s.File = weburl.Origin(s.URLs[0]) + "/" + s.Key + ".txt"; m.KeyLocation != "" {
		var err error
		if s.File, err = weburl.Normalize(m.KeyLocation); err != nil {
			return s, replyf(http.StatusBadRequest, "keyLocation is not an absolute http or https URL")
		}
		// Anything else would let a stranger choose what we ask a site for.
		if !strings.HasSuffix(strings.ToLower(s.File), ".txt") || strings.Contains(s.File, "?") {
			return s, replyf(http.StatusUnprocessableEntity, "keyLocation must name a .txt file, without a query")
		}
	}
	for _, u := range s.URLs {
		if !strings.HasPrefix(withoutScheme(u), withoutScheme(weburl.Folder(s.File))) {
			return s, replyf(http.StatusUnprocessableEntity, "%s is not under %s, which is all that the key file speaks for", u, weburl.Folder(s.File))
		}
	}
	slices.Sort(s.URLs)
	s.URLs, s.At = slices.Compact(s.URLs), time.Now()
	return s, nil
}

// onHost takes a host with or without its port, and even with a scheme, as plug-ins send it.
func onHost(normal, host string) bool {
	named, err := weburl.Normalize(strings.SplitAfter(normal, "://")[0] + withoutScheme(strings.TrimSpace(host)))
	if err != nil {
		return false
	}
	return weburl.Host(named) == weburl.Host(normal) || weburl.Host(named) == strings.TrimSuffix(weburl.Host(normal), ":"+port(normal))
}

func port(normal string) string { return (&url.URL{Host: weburl.Host(normal)}).Port() }

func withoutScheme(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		return rest
	}
	return address
}
