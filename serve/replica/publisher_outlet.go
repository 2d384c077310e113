package replica

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"freshet/internal/store"
	"freshet/serve"
)

// batchChanges is as many as a search process takes at once.
const batchChanges = 256

// outlet is the stream as the publisher knows it. After an error it must be opened anew.
type outlet struct {
	*writer
	store *store.Store
	last  head
	// spans are the batches in the stream. They lead up to the mark end.
	spans   []span
	end     store.Mark
	checked time.Time
}

// openOutlet keeps the log that is in the stream if that is the store's own, from its floor on, and deletes it otherwise.
// With anew it keeps nothing.
func openOutlet(ctx context.Context, opts *PublisherOptions, k *key, floor store.Mark, anew bool) (*outlet, error) {
	w, err := openWriter(ctx, opts.Conn, k, opts.Program)
	if err != nil {
		return nil, err
	}
	o := &outlet{writer: w, store: opts.Store, end: floor, checked: time.Now()}
	o.last, err = w.head(ctx)
	if anew || errors.Is(err, errUnpublished) || errors.Is(err, errForeign) {
		return o, errors.Join(w.deleteAll(ctx, "part"), w.deleteAll(ctx, "log"))
	} else if err != nil {
		return nil, err
	}
	all := spansAmong(w.records)
	chain, after := chainTo(o.last.Log.Revision, all)
	_, _, err = o.store.ChangesAfter(o.last.Log, 1)
	if errors.Is(err, store.ErrUnknownMark) || after > floor.Revision {
		return o, w.deleteAll(ctx, "log")
	}
	o.spans, o.end = chain, o.last.Log
	for _, s := range all {
		if s.through > o.end.Revision && err == nil { // no head has named it
			err = w.delete(ctx, s.record())
		}
	}
	return o, err
}

// fill names the parts that the stream has and a snapshot lacks: a command knows no models, and the site may be unreadable.
func (o *outlet) fill(now snapshot) {
	for name, digest := range o.last.Parts {
		if now.Parts[name] == "" && o.records[partRecord(digest)] > 0 {
			now.Parts[name] = digest
		}
	}
}

// update is send if anything has changed. Otherwise it checks on the stream now and then.
func (o *outlet) update(ctx context.Context, now snapshot) error {
	if o.fill(now); now.Term != o.last.Term || !now.saysSame(o.last) {
		return o.send(ctx, now)
	} else if time.Since(o.checked) < checkEvery {
		return nil
	}
	o.checked = time.Now()
	return o.check(ctx)
}

// send writes the head after all that it names, and then deletes what no replica needs any more.
func (o *outlet) send(ctx context.Context, now snapshot) error {
	o.fill(now)
	for _, c := range now.contents {
		if o.records[partRecord(c.digest)] == 0 {
			if err := o.put(ctx, partRecord(c.digest), c.data); err != nil {
				return err
			}
		}
	}
	if err := o.sendLog(ctx, now.Log); err != nil {
		return err
	}
	// The clock orders two terms between which NATS has lost the head.
	now.Serial = max(o.last.Serial+1, uint64(time.Now().UnixMicro()))
	data, err := json.Marshal(now.head)
	if err == nil {
		err = o.put(ctx, headRecord, data)
	}
	if err != nil {
		return err
	}
	before := o.last
	o.last = now.head
	_ = o.conn.Publish(newsSubject, nil) // a replica that misses it looks when it next hears from the daemon
	return o.tidy(ctx, before)
}

func (o *outlet) sendLog(ctx context.Context, through store.Mark) error {
	for o.end != through {
		changes, marks, err := o.store.ChangesAfter(o.end, batchChanges)
		if err != nil {
			return err
		}
		b, _ := batch{o.end, marks, serve.InUTC(changes)}.between(o.end, through.Revision)
		if len(b.Marks) == 0 {
			return store.ErrUnknownMark
		}
		packed, err := b.pack()
		if err == nil {
			err = o.put(ctx, b.span().record(), packed)
		}
		if err != nil {
			return err
		}
		o.spans, o.end = append(o.spans, b.span()), b.last()
	}
	return nil
}

// tidy spares the parts of the head before, which a replica may be reading.
func (o *outlet) tidy(ctx context.Context, before head) error {
	var named, unused []string
	for _, h := range []head{before, o.last} {
		for _, digest := range h.Parts {
			named = append(named, partRecord(digest))
		}
	}
	for name := range o.records {
		if strings.HasPrefix(name, partRecord("")) && !slices.Contains(named, name) {
			unused = append(unused, name)
		}
	}
	old := 0
	for old < len(o.spans) && o.spans[old].through <= o.last.Floor.Revision {
		old++
	}
	err := errors.Join(o.delete(ctx, unused...), o.trim(ctx, o.spans[:old]))
	o.spans = o.spans[old:]
	return err
}
