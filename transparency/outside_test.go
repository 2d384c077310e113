package transparency

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// wire answers a watcher's searches with a fixed body, and hands its deliveries to the installation.
type wire struct {
	in           *installation
	search       string
	loseReceipts bool
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := http.StatusOK, w.search
	if r.Method == http.MethodPost {
		var d Delivery
		w.in.check(json.NewDecoder(r.Body).Decode(&d))
		receipt, err := w.in.Receive(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), d)
		if body = string(must(json.Marshal(receipt))); err != nil {
			status, body = http.StatusUnauthorized, `{"error": "`+err.Error()+`"}`
		} else if w.loseReceipts {
			body = "<h1>Welcome to the hotel's network</h1>"
		}
	} else if body == "" {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

const properAnswer = `{"version": "v1", "hits": []}`

func (in *installation) watcher(place string) (Watch, *wire) {
	w := &wire{in: in, search: properAnswer}
	return Watch{URL: "https://search.example", Place: place, Token: must(in.Issue(place)), Every: CheckEvery, Dir: in.path("watch"), Transport: w}, w
}

func (in *installation) watch(w Watch, span time.Duration) error {
	ctx, cancel := context.WithTimeout(in.t.Context(), span)
	defer cancel()
	return w.Run(ctx)
}

func TestOnlyARealAnswerIsASuccessAndEachCheckCountsOnce(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		w, wire := in.watcher("Prague")
		wire.loseReceipts = true
		for _, wire.search = range []string{properAnswer, "<h1>Down for maintenance</h1>", `{"error": "no"}`, ""} {
			in.check(in.watch(w, CheckEvery-time.Minute))
			in.check(in.watch(w, time.Minute-time.Second)) // a restart checks no more often
			time.Sleep(time.Second)
		}
		in.check(in.watch(w, time.Second)) // cut short, so not made
		wire.search, wire.loseReceipts, w.Query = properAnswer, false, "otter"
		wantError(t, w.Once(in.t.Context()), "the check failed")
		in.want("2000-01", "checks.made", "5", "checks.succeeded", "1", "checks.expected", "5", "checks.places.Prague.availability", "20%")
		in.wantFiles("watch/*/*", latestFile)
	})
}

func TestChecksAreExpectedWhileAPlaceHoldsAToken(t *testing.T) {
	simulate(t, "Asia/Kathmandu", func(in *installation) {
		in.until("2000-01-31 22:00")
		must(in.Issue("Silent"))
		w, _ := in.watcher("Lima")
		in.check(in.watch(w, 3*time.Hour))
		in.check(in.Revoke("lima"))
		in.until("2000-03-01 12:00")
		in.want("2000-01", "checks.places.Lima.made", "5", "checks.places.Lima.expected", "5", "checks.expected", "10", "availability", "100%")
		in.want("2000-02", "checks.places.Lima.expected", "2", "checks.places.Silent.expected", "1,392", "checks.places.Silent.availability", "no data: no check from Silent")
		in.want("2000-03", "checks.places.Lima.made", "")
		wantError(t, in.watch(w, time.Hour), "not in force")
	})
}

func TestAWrongDeliveryChangesNothing(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		replaced, token := must(in.Issue("Prague")), must(in.Issue(" prague "))
		good := Check{At: time.Now(), OK: true}
		for _, wrong := range []string{"", replaced, digestOf(token)} {
			if _, err := in.Receive(wrong, Delivery{"Prague", []Check{good}}); !errors.Is(err, ErrToken) {
				t.Errorf("the token %q gave %v", wrong, err)
			}
		}
		for want, d := range map[string]Delivery{
			`for the place "Prague"`: {"Lima", []Check{good}},
			"in the future":          {"Prague", []Check{good, {At: time.Now().Add(time.Hour)}}},
			"needs its time":         {"Prague", []Check{good, {}}},
			"interval":               {"Prague", []Check{{At: time.Now(), Every: -1}}},
			"at most":                {"Prague", make([]Check, maxDelivery+1)},
		} {
			_, err := in.Receive(token, d)
			wantError(t, err, want)
		}
		in.want("2000-01", "checks.made", "0")
		info, data := must(os.Stat(in.tokensPath())), must(os.ReadFile(in.tokensPath()))
		if info.Mode().Perm() != 0o600 || strings.Contains(string(data), token) {
			t.Errorf("the tokens' file has the mode %v and holds %s", info.Mode(), data)
		}
	})
}

func TestImportedChecksCountOnceAndSayWhatIsNotKnown(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.until("2000-01-12 00:00")
		const file = "time,result,place\n2000-01-09T10:00Z,down,\n2000-01-11T10:00Z,up,\n2000-01-11T10:05Z,paused,\n2000-01-11T10:10Z,down,\n"
		load := func(e MonitorFile) Receipt {
			deliveries, _, err := e.Read([]byte(file))
			in.check(err)
			return must(in.Import(deliveries))
		}
		first, again := load(MonitorFile{Place: "Oslo", Every: 5 * time.Minute}), load(MonitorFile{Place: "ＯＳＬＯ."})
		if first.Added != 2 || first.Early != 1 || again.Added != 0 || again.Known != 2 {
			t.Errorf("imported %+v, then %+v", first, again)
		}
		in.want("2000-01", "availability", "50%", "checks.places.Oslo (imported).expected", "3")
		load(MonitorFile{Place: "Rome"})
		in.want("2000-01", "checks.made", "4", "checks.expected", "no data: how often")

		_, _, err := MonitorFile{}.Read([]byte(file))
		wantError(t, err, "--from")
		_, _, err = MonitorFile{Place: "Oslo"}.Read([]byte(file + "2000-01-11T10:10Z,up,\n"))
		wantError(t, err, "lines 5 and 6")
	})
}
