package remote

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"testing"

	"freshet/crawl/visit"
	"freshet/internal/cluster/queue"
)

func TestAJobForAnotherMachinesLoopbackIsLeftToTheDaemon(t *testing.T) {
	for host, want := range map[string]bool{"localhost": true, "a.localhost.": true, "127.0.0.2": true, "::1": true, "10.0.0.1": false, "notlocalhost": false} {
		if isLoopback(host) != want {
			t.Errorf("isLoopback(%q) is not %t", host, want)
		}
	}
	data, err := encodeJob(header{Machine: "elsewhere"}, visit.Job{URL: "http://localhost/"})
	if err != nil {
		t.Fatal(err)
	}
	if err := new(Worker).do(t.Context(), &queue.Task{Data: data}); !errors.Is(err, queue.ErrDeclined) {
		t.Error(err)
	}
}

func TestSitesAtOneAddressHoldUpNoOthers(t *testing.T) {
	var c crowds
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	job := func(i int) visit.Job { return visit.Job{URL: fmt.Sprintf("http://site%d.test/", i)} }
	for i := range maxCrowd + 1 {
		c.note(job(i), visit.Response{URL: job(i).URL, Address: netip.MustParseAddr("11.0.0.1")})
	}
	var leaves []func()
	join := func(job visit.Job) {
		leave, err := c.join(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		leaves = append(leaves, leave)
	}
	for i := range maxCrowd {
		join(job(i))
	}
	if _, err := c.join(ended, job(maxCrowd)); err == nil {
		t.Error("one more job went out for the address")
	}
	join(job(maxCrowd + 1))
	for _, leave := range leaves {
		leave()
	}
	if len(c.waiting) > 0 {
		t.Errorf("%d crowds are left", len(c.waiting))
	}
}

func FuzzDecodeResult(f *testing.F) {
	job := visit.Job{URL: "http://a.test/", Kind: visit.Page}
	whole, err := encodeResult(visit.Result{Outcome: visit.Failed}, &visit.Body{Data: []byte("otters")})
	if _, file, unread := decodeResult(whole, job); err != nil || unread != nil || string(file.Data) != "otters" {
		f.Fatal(err, unread)
	}
	for i := range whole {
		f.Add(whole[i:])
		f.Add(whole[:i])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if result, _, err := decodeResult(data, job); err == nil && result.Outcome == "" {
			t.Error("a result without an outcome")
		}
	})
}
