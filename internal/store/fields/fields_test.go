package fields

import (
	"slices"
	"testing"
	"time"
)

type visit struct {
	source, note string
	status       int
	own, failed  bool
	began, ended time.Time
	hops         []string
	last         string
}

func (v *visit) fields(c *Codec) {
	String(c, &v.source)
	Word(c, &v.note, []string{"slow", "gone"})
	Int(c, &v.status)
	c.Flags(&v.own, &v.failed)
	c.Time(&v.began)
	c.Time(&v.ended)
	JSON(c, &v.hops, v.hops != nil)
	String(c, &v.last)
}

func FuzzARecordReadsAsItWasWritten(f *testing.F) {
	f.Add("https://example.org/a", "https://example.org/", "", 200, true, int64(1_800_000_000), int64(5))
	f.Add("", "other", "ends in\x00\x00", -1, false, int64(-40_000_000_000), int64(0))
	f.Add("https://example.org/a", "https://example.org/feed", "gone", 404, true, int64(1), int64(1e9))
	f.Add("a", "a", "\x01\xff", 0, false, int64(0), int64(-999_999_999))
	f.Fuzz(func(t *testing.T, key, source, note string, status int, own bool, seconds, took int64) {
		began := time.Unix(seconds%(1<<40), 0).UTC()
		want := visit{source, note, status, own, !own, began, began.Add(time.Duration(took)), nil, note}
		if own {
			want.hops = []string{"b"}
		}
		w := Writer(key)
		want.fields(&w)
		record, _ := w.Record()
		var got visit
		r := Reader(key, record)
		got.fields(&r)
		if r.Err() != nil || got.source != source || got.note != note || got.last != note || got.status != status || got.own != own || got.failed == own ||
			!got.began.Equal(began) || !got.ended.Equal(want.ended) || !slices.Equal(got.hops, want.hops) {
			t.Errorf("got %+v, %v, want %+v", got, r.Err(), want)
		}
		junk := Reader(key, append([]byte{mark}, note...))
		new(visit).fields(&junk) // must not panic
	})
}

func TestAnEmptyRecordIsOneByteAndJSONIsRefused(t *testing.T) {
	w := Writer("key")
	new(visit).fields(&w)
	if record, _ := w.Record(); len(record) != 1 {
		t.Errorf("it is % x", record)
	}
	if r := Reader("key", []byte("{}")); r.Err() == nil {
		t.Error("JSON was read")
	}
}
