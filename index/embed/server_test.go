package embed_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"freshet/index/embed"
	"freshet/internal/config"
)

// The vector of a text tells its length.
func lengthOf(vector []float32) int { return int(math.Round(float64(vector[0] / vector[1]))) }

// answerBackwards answers as the API allows, with the last text first.
func answerBackwards(w http.ResponseWriter, texts []string) {
	var entries []string
	for i, text := range slices.Backward(texts) {
		entries = append(entries, fmt.Sprintf(`{"index": %d, "embedding": [%d, 1]}`, i, len(text)))
	}
	fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(entries, ","))
}

const key = "sk-very-secret"

// serve opens a client of a server that answers by a function, inside a synctest bubble.
func serve(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, texts []string)) embed.Embedder {
	spec := embed.Spec{Name: "m", URL: "http://models.test/v1/embeddings", Batch: 4, KeyFile: filepath.Join(t.TempDir(), "key")}
	must(t, os.WriteFile(spec.KeyFile, []byte(key+"\n"), 0o600))
	model := open(t, spec)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.Model != "m" || r.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("the request is %+v, with the headers %v", request, r.Header)
		}
		answer(w, r, request.Input)
	})}
	go server.Serve(embed.Listen(model)) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { server.Close() })
	return model
}

func TestAServerGetsTextsWithinItsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := serve(t, func(w http.ResponseWriter, _ *http.Request, texts []string) {
			switch {
			case len(texts) > 4 || slices.Contains(texts, ""):
				t.Errorf("it was sent %q", texts)
			case len(texts) > 3:
				http.Error(w, "", http.StatusRequestEntityTooLarge)
			case slices.ContainsFunc(texts, func(text string) bool { return len(text) > 100 }):
				http.Error(w, `{"error": {"message": "the input length exceeds the context length"}}`, http.StatusBadRequest)
			default:
				answerBackwards(w, texts)
			}
		})
		vectors, err := model.Passages(t.Context(), []string{"a", "bb", strings.Repeat("ж", 50_000), "dddd", "", "ffffff"})
		must(t, err)
		var lengths []int
		for _, vector := range vectors {
			lengths = append(lengths, lengthOf(vector))
		}
		if long := lengths[2]; long < 70 || !slices.Equal(lengths, []int{1, 2, long, 4, 1, 6}) || math.Abs(dot(vectors[1], vectors[1])-1) > 1e-6 {
			t.Errorf("the vectors are %v, of texts of the lengths %v", vectors, lengths)
		}
	})
}

func TestPassagesWaitForABusyServerAndAQueryDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		model := serve(t, func(w http.ResponseWriter, _ *http.Request, texts []string) {
			switch waited := time.Since(start); {
			case waited < 30*time.Second:
				w.Header().Set("Retry-After", "30")
				http.Error(w, "too many tokens a minute", http.StatusTooManyRequests)
			case waited == 30*time.Second:
				http.Error(w, "loading", http.StatusServiceUnavailable)
			default:
				answerBackwards(w, texts)
			}
		})
		_, err := model.Query(t.Context(), "otter")
		wantError(t, err, "429")
		_, err = model.Passages(t.Context(), []string{"otter"})
		if must(t, err); time.Since(start) != 32*time.Second {
			t.Errorf("it took %s", time.Since(start))
		}
	})
}

func TestAFailingServerIsNamedWithoutTheKeyOrTheQuery(t *testing.T) {
	echo := func(status int) func(http.ResponseWriter, *http.Request, []string) {
		return func(w http.ResponseWriter, _ *http.Request, texts []string) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, key+" cannot embed "+texts[0], status)
		}
	}
	say := func(body string) func(http.ResponseWriter, *http.Request, []string) {
		return func(w http.ResponseWriter, _ *http.Request, _ []string) { fmt.Fprint(w, body) }
	}
	for want, answer := range map[string]func(http.ResponseWriter, *http.Request, []string){
		"model.key_file":    echo(http.StatusUnauthorized),
		"check model.url":   echo(http.StatusNotFound),
		"307":               echo(http.StatusTemporaryRedirect),
		"413":               echo(http.StatusRequestEntityTooLarge),
		"500":               echo(http.StatusInternalServerError),
		"ends in /v1":       say("<html>otter</html>"),
		"0 vectors for 1":   say(`{"data": []}`),
		"each text once":    say(`{"data": [{"index": 1, "embedding": [1]}]}`),
		"empty, all zeros":  say(`{"data": [{"embedding": [0, 0]}]}`),
		"answer cannot be":  say(`{"data": [{"embedding": [` + strings.Repeat("1,", 1<<20) + `1]}]}`),
		"no answer in":      func(_ http.ResponseWriter, r *http.Request, _ []string) { <-r.Context().Done() },
		"models.test/v1/em": func(http.ResponseWriter, *http.Request, []string) { panic(http.ErrAbortHandler) },
	} {
		synctest.Test(t, func(t *testing.T) {
			model := serve(t, answer)
			_, ofQuery := model.Query(t.Context(), "otter")
			_, ofPassages := model.Passages(t.Context(), []string{"beaver"})
			for _, err := range []error{ofQuery, ofPassages} {
				if wantError(t, err, want); strings.Contains(fmt.Sprint(err), key) || strings.Contains(fmt.Sprint(err), "otter") {
					t.Errorf("%q tells too much", err)
				}
			}
		})
	}
}

func TestAServerThatChangesItsDimensionsIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := serve(t, func(w http.ResponseWriter, _ *http.Request, texts []string) {
			fmt.Fprintf(w, `{"data": [{"embedding": [%s]}]}`, texts[0])
		})
		_, err := model.Query(t.Context(), "1, 2")
		must(t, err)
		_, err = model.Query(t.Context(), "1, 2, 3")
		wantError(t, err, "has 3 numbers and earlier ones had 2")
	})
}

func TestAFormerServerIsNotSentTheKeyOfTheNext(t *testing.T) {
	chosen := func(settings string) (embed.Spec, config.Config) {
		cfg, err := config.Parse([]byte("[model]\nname = 'e5-small-v2'\nkey_file = '/key'\n" + settings))
		must(t, err)
		spec, on, err := embed.Chosen(t.TempDir(), cfg)
		if must(t, err); !on || spec.KeyFile != "/key" {
			t.Fatalf("chosen: %+v", spec)
		}
		return spec, cfg
	}
	former, _ := chosen("url = 'https://one.test/v1'")
	same, _ := chosen("url = 'https://one.test/v1/embeddings/'\nbatch = 2")
	prefixed, _ := chosen("url = 'https://one.test/v1'\nquery_prefix = 'q: '")
	next, cfg := chosen("url = 'https://two.test/v1'")
	if former.ID != same.ID || former.ID == next.ID || former.ID == prefixed.ID || former.QueryPrefix != "query: " {
		t.Errorf("the models are %+v", []embed.Spec{former, same, prefixed, next})
	}
	if file := former.At("", cfg).KeyFile; file != "" {
		t.Errorf("the former server gets %s", file)
	}
}
