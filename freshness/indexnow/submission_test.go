package indexnow

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func post(body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, "/indexnow", strings.NewReader(body))
}

func get(query string) *http.Request {
	return httptest.NewRequest(http.MethodGet, "/indexnow?"+query, nil)
}

func parse(r *http.Request) (submission, *reply) {
	m, refusal := readRequest(httptest.NewRecorder(), r)
	if refusal != nil {
		return submission{}, refusal
	}
	return m.parse()
}

func TestWellFormedSubmissions(t *testing.T) {
	const rootFile = "https://a.test/12345678.txt"
	for name, test := range map[string]struct {
		request *http.Request
		file    string
		urls    []string
	}{
		"one URL":            {get("url=https://a.test/x&key=12345678"), rootFile, []string{"https://a.test/x"}},
		"a key with its end": {get("url=https://a.test/x&key=12345678%0A"), rootFile, []string{"https://a.test/x"}},
		"a folder's key": {
			get("url=https://a.test/blog/x&key=12345678&keyLocation=https://a.test/blog/k.txt"),
			"https://a.test/blog/k.txt", []string{"https://a.test/blog/x"},
		},
		"spellings of one URL": {
			post(`{"host": "a.test", "key": "12345678", "urlList": ["https://A.test:443/y#top", "https://a.test/x", "https://a.test/y"]}`),
			rootFile, []string{"https://a.test/x", "https://a.test/y"},
		},
		"a byte order mark, and a host with its scheme": {
			post("\uFEFF" + `{"host": "https://a.test/", "key": "12345678", "urlList": ["https://a.test/x"]}`), rootFile, []string{"https://a.test/x"},
		},
		"a host without its port": {
			post(`{"host": "a.test", "key": "12345678", "urlList": ["http://a.test:8080/x"]}`),
			"http://a.test:8080/12345678.txt", []string{"http://a.test:8080/x"},
		},
	} {
		if s, refusal := parse(test.request); refusal != nil || s.keyFile != (keyFile{test.file, "12345678"}) || !slices.Equal(s.URLs, test.urls) {
			t.Errorf("%s: %+v, refused with %v", name, s, refusal)
		}
	}
}

func TestRefusedSubmissions(t *testing.T) {
	const page = "key=12345678&url=https://a.test/blog/x"
	tooMany := must(json.Marshal(request{Host: "a.test", Key: "12345678", URLList: slices.Repeat([]string{"https://a.test/"}, maxURLs+1)}))
	for _, test := range []struct {
		request *http.Request
		status  int
		says    string
	}{
		{get("url=https://a.test/"), 400, "give a key"},
		{get("key=12345678"), 400, "at least one URL"},
		{get(page + "&url=/relative"), 400, "URL 2 is not an absolute"},
		{get(page + "&keyLocation=k.txt"), 400, "keyLocation is not an absolute"},
		{post("key=12345678"), 400, "must be JSON"},
		{post(`{"key": "12345678", "urlList": ["https://a.test/"]}`), 400, "must be JSON"},
		{post(string(tooMany)), 400, "this one has 10001"},
		{post(strings.Repeat(" ", maxBody+1)), 400, "over 8 MiB"},
		{get("url=https://a.test/&key=1234567"), 422, "8 to 128"},
		{get("url=https://a.test/&key=../../secret"), 422, "8 to 128"},
		{post(`{"host": "b.test", "key": "12345678", "urlList": ["https://a.test/"]}`), 422, "not on the host"},
		{get(page + "&url=https://a.test.b.test/"), 422, "is not under https://a.test/,"},
		{get(page + "&keyLocation=https://b.test/k.txt"), 422, "is not under https://b.test/,"},
		{get(page + "&keyLocation=https://a.test/blo/k.txt"), 422, "is not under"},
		{get(page + "&url=https://a.test/blog/../x&keyLocation=https://a.test/blog/k.txt"), 422, "https://a.test/x is not under"},
		{get(page + "&keyLocation=https://a.test/logout"), 422, "a .txt file"},
		{get(page + "&keyLocation=https://a.test/logout%3F.txt"), 422, "without a query"},
	} {
		if _, refusal := parse(test.request); refusal == nil || refusal.status != test.status || !strings.Contains(refusal.text, test.says) {
			t.Errorf("%s gave %v, want %d %s", test.request.URL, refusal, test.status, test.says)
		}
	}
}

func FuzzAKeySpeaksOnlyForItsFolder(f *testing.F) {
	f.Add(`{"host": "a.test", "key": "12345678", "urlList": ["https://a.test/x", "http://a.test/y?z"]}`)
	f.Add(`{"host": "a.test:81", "key": "12345678", "keyLocation": "http://a.test:81/b/k.txt", "urlList": ["http://a.test:81/b/%2e%2e/b/x"]}`)
	f.Fuzz(func(t *testing.T, body string) {
		s, refusal := parse(post(body))
		if refusal != nil {
			return
		}
		file := must(url.Parse(s.File))
		folder := file.EscapedPath()[:strings.LastIndex(file.EscapedPath(), "/")+1]
		for _, address := range s.URLs {
			if u := must(url.Parse(address)); u.Host != file.Host || !strings.HasPrefix(u.EscapedPath(), folder) || strings.Contains(u.EscapedPath(), "/../") {
				t.Errorf("%s speaks for %s", s.File, address)
			}
		}
	})
}
