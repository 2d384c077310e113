package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
)

// The stream holds records: "head", "part.DIGEST" and "log.AFTER.THROUGH". A record is encrypted and cut into messages, whose
// subjects end in their numbers. Number 0 is written last, so a record that has it is whole.
const (
	streamName    = "FRESHET_CHANGES"
	recordSubject = "freshet.changes."
	headRecord    = "head"
	chunkBytes    = 256 << 10

	chunksHeader = "Freshet-Chunks"
	// programHeader is in clear, so that any program can tell whether it may read on.
	programHeader = "Freshet-Program"

	// newsSubject tells the replicas of a new head, and confirmSubject is followed by the name of one. No stream holds either.
	newsSubject    = "freshet.news"
	confirmSubject = "freshet.confirm."
)

var (
	errUnpublished = errors.New("NATS does not hold it; the daemon publishes it when it runs")
	errAltered     = errors.New("the stream has lost messages, or another process has written to it")
	errForeign     = errors.New("it cannot read what the daemon has published")
)

func partRecord(digest string) string { return "part." + digest }

func (s span) record() string { return fmt.Sprintf("log.%d.%d", s.after, s.through) }

func spansAmong(records map[string]int) (spans []span) {
	for name := range records {
		var s span
		if _, err := fmt.Sscanf(name, "log.%d.%d", &s.after, &s.through); err == nil {
			spans = append(spans, s)
		}
	}
	return spans
}

// reader reads the stream. Its leader answers, so nothing that it gets is stale.
type reader struct {
	stream  jetstream.Stream
	key     *key
	program cluster.Program
}

// first returns message 0 of the latest record whose name fits a pattern.
func (r reader) first(ctx context.Context, pattern string) (*jetstream.RawStreamMsg, error) {
	return r.message(ctx, recordSubject+pattern+".0")
}

func (r reader) message(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	m, err := r.stream.GetLastMsgForSubject(ctx, subject)
	return m, unpublished(err)
}

func unpublished(err error) error {
	if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return errUnpublished
	}
	return err
}

// get returns the latest record whose name fits a pattern.
func (r reader) get(ctx context.Context, pattern string) ([]byte, error) {
	m, err := r.first(ctx, pattern)
	if err != nil {
		return nil, err
	}
	var writer cluster.Program
	_ = json.Unmarshal([]byte(m.Header.Get(programHeader)), &writer) // an unknown one accepts nobody
	if err := writer.Accepts(r.program); err != nil {
		return nil, fmt.Errorf("%w: %w", errForeign, err)
	}
	record, sealed := strings.TrimSuffix(m.Subject, "0"), m.Data
	chunks, _ := strconv.Atoi(m.Header.Get(chunksHeader)) // with a wrong number it does not decrypt
	for n := 1; n < chunks; n++ {
		if m, err = r.message(ctx, record+strconv.Itoa(n)); err != nil {
			return nil, err
		}
		sealed = append(sealed, m.Data...)
	}
	data, err := r.key.cipher.Open(nil, nil, sealed, []byte(record))
	if err != nil {
		return nil, fmt.Errorf("%w: it has another key, as after a restore, and gets the new one when the daemon runs", errForeign)
	}
	return data, nil
}

func (r reader) head(ctx context.Context) (h head, err error) {
	data, err := r.get(ctx, headRecord)
	if err == nil {
		err = json.Unmarshal(data, &h)
	}
	return h, err
}

// list returns how many messages each whole record has, and the names of the unfinished ones.
func (r reader) list(ctx context.Context) (whole map[string]int, unfinished []string, err error) {
	info, err := r.stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return nil, nil, unpublished(err)
	}
	whole = map[string]int{}
	for subject := range info.State.Subjects {
		name, _ := strings.CutPrefix(subject[:strings.LastIndexByte(subject, '.')], recordSubject)
		whole[name]++
	}
	for name := range whole {
		if info.State.Subjects[recordSubject+name+".0"] == 0 {
			unfinished = append(unfinished, name)
			delete(whole, name)
		}
	}
	return whole, unfinished, nil
}

// writer changes the stream, and remembers what that holds. After an error it must be opened anew.
type writer struct {
	reader
	conn    *cluster.Conn
	records map[string]int
	// sequence is the stream's last. Each message names it, so one that was delayed cannot overwrite a later one.
	sequence uint64
}

// openWriter makes the stream if need be.
func openWriter(ctx context.Context, c *cluster.Conn, k *key, program cluster.Program) (*writer, error) {
	stream, err := c.JetStream.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.JetStream.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{recordSubject + ">"}, MaxMsgsPerSubject: 1, Replicas: c.Copies(),
		})
	}
	if err != nil {
		return nil, err
	}
	w := &writer{reader: reader{stream, k, program}, conn: c, sequence: stream.CachedInfo().State.LastSeq}
	var unfinished []string
	if w.records, unfinished, err = w.list(ctx); err != nil {
		return nil, err
	}
	return w, w.delete(ctx, unfinished...)
}

func (w *writer) put(ctx context.Context, name string, data []byte) error {
	program, err := json.Marshal(w.program)
	if err != nil {
		return err
	}
	record, size := recordSubject+name+".", min(chunkBytes, max(1024, int(w.conn.MaxPayload())/2))
	sealed := w.key.cipher.Seal(nil, nil, data, []byte(record))
	chunks := (len(sealed) + size - 1) / size
	for n := chunks - 1; n >= 0; n-- {
		ack, err := w.conn.JetStream.PublishMsg(ctx, &nats.Msg{
			Subject: record + strconv.Itoa(n), Data: sealed[n*size : min(len(sealed), (n+1)*size)],
			Header: nats.Header{chunksHeader: {strconv.Itoa(chunks)}, programHeader: {string(program)}},
		}, jetstream.WithExpectLastSequence(w.sequence))
		if errors.Is(err, jetstream.ErrKeyExists) { // the library's name for a wrong sequence
			return errAltered
		} else if err != nil {
			return err
		}
		w.sequence = ack.Sequence
	}
	w.records[name] = chunks
	return nil
}

func (w *writer) delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := w.stream.Purge(ctx, jetstream.WithPurgeSubject(recordSubject+name+".*")); err != nil {
			return err
		}
		delete(w.records, name)
	}
	return nil
}

// trim deletes the oldest batches, with one request.
func (w *writer) trim(ctx context.Context, oldest []span) error {
	if len(oldest) == 0 {
		return nil
	}
	last, err := w.first(ctx, oldest[len(oldest)-1].record())
	if err != nil {
		return err
	}
	for _, s := range oldest {
		delete(w.records, s.record())
	}
	return w.stream.Purge(ctx, jetstream.WithPurgeSubject(recordSubject+"log.>"), jetstream.WithPurgeSequence(last.Sequence+1))
}

// deleteAll deletes the records whose names begin with a word.
func (w *writer) deleteAll(ctx context.Context, kind string) error {
	for name := range w.records {
		if strings.HasPrefix(name, kind+".") {
			delete(w.records, name)
		}
	}
	return w.stream.Purge(ctx, jetstream.WithPurgeSubject(recordSubject+kind+".>"))
}

// check fails with errAltered unless the stream is as the writer has left it.
func (w *writer) check(ctx context.Context) error {
	messages := 0
	for _, chunks := range w.records {
		messages += chunks
	}
	info, err := w.stream.Info(ctx)
	if err == nil && (info.State.LastSeq != w.sequence || info.State.Msgs != uint64(messages)) {
		return errAltered
	}
	return err
}
