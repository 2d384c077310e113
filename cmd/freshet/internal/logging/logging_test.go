package logging

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFaultThatRepeatsIsWrittenOnceAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := slog.New(newHandler(&out, Options{}))
		for range 3601 {
			log.Debug("crawled")
			log.Error("keep the build schedule", "error", errors.New("the disk is full"))
			time.Sleep(time.Second)
		}
		log.Error("keep the build schedule", "error", errors.New("something else"))
		if text := out.String(); strings.Count(text, "\n") != 3 || !strings.Contains(text, "repeated=3599") {
			t.Error(text)
		}
	})
}

func TestJSONHasOneLineAnEventAndNoFeedsToken(t *testing.T) {
	var out bytes.Buffer
	var opts Options
	if err := errors.Join(opts.Format.Set("JSON"), opts.Level.Set("Warning")); err != nil || new(Level).Set("loud") == nil || new(Format).Set("xml") == nil {
		t.Fatal(err)
	}
	log := slog.New(newHandler(&out, opts))
	log.Info("released")
	log.Warn("https://a.example/hunter2.xml: it\nfails", "error", errors.New(`Get "https://a.example/?k=hunter2": EOF`), "pages", 3)
	var line struct {
		Level, Msg, Error string
		Pages             int
	}
	err := json.Unmarshal(out.Bytes(), &line)
	if err != nil || line.Level != "WARN" || line.Msg != "https://a.example/…: it\nfails" || line.Error != `Get "https://a.example/…": EOF` || line.Pages != 3 {
		t.Errorf("%v: %s", err, &out)
	}
}
