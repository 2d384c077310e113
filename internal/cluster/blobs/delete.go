package blobs

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Keep deletes all but some files, and what an interrupted Put has left. It returns those of them that are not there.
func (b Bucket) Keep(ctx context.Context, files []File) (missing []File, err error) {
	wanted := map[string]bool{}
	for _, f := range files {
		wanted[b.name(f)] = true
	}
	kept, err := b.sweep(ctx, func(file string) bool { return wanted[file] })
	for _, f := range files {
		if f.Bytes > 0 && !kept[b.partName(f, f.parts()-1)] {
			missing = append(missing, f)
		}
	}
	return missing, err
}

// Delete deletes a file, or as much of it as is there.
func (b Bucket) Delete(ctx context.Context, f File) error {
	_, err := b.sweep(ctx, func(file string) bool { return file != b.name(f) })
	return err
}

// Drop deletes the bucket, if there is one.
func (b Bucket) Drop(ctx context.Context) error {
	if err := b.Conn.JetStream.DeleteObjectStore(ctx, b.Name); !isAbsent(err) {
		return err
	}
	return nil
}

// sweep returns the names of the parts that it has kept. It purges the others, since deleting an object leaves a marker for ever.
func (b Bucket) sweep(ctx context.Context, keep func(file string) bool) (kept map[string]bool, err error) {
	stream, err := b.stream(ctx)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return nil, err
	}
	// An object has one subject for its description and one for its chunks.
	var wanted, unwanted []string
	kept, chunks := map[string]bool{}, map[string]bool{}
	for subject := range info.State.Subjects {
		encoded, describes := strings.CutPrefix(subject, "$O."+b.Name+".M.")
		name, _ := base64.URLEncoding.DecodeString(encoded)
		switch file, _, _ := strings.Cut(string(name), "/"); {
		case !describes:
			chunks[subject] = true
		case keep(file):
			kept[string(name)], wanted = true, append(wanted, subject)
		default:
			unwanted = append(unwanted, subject)
		}
	}
	for _, subject := range unwanted {
		own, err := b.chunksOf(ctx, stream, subject)
		if err == nil {
			err = purge(ctx, stream, subject, own)
		}
		if delete(chunks, own); err != nil {
			return nil, err
		}
	}
	if len(chunks) <= len(wanted) { // there is no stray one
		return kept, nil
	}
	for _, subject := range wanted {
		own, err := b.chunksOf(ctx, stream, subject)
		if delete(chunks, own); err != nil {
			return nil, err
		}
	}
	for stray := range chunks {
		if err := purge(ctx, stream, stray); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// chunksOf returns the subject of the chunks of the object that is described on a subject.
func (b Bucket) chunksOf(ctx context.Context, stream jetstream.Stream, subject string) (string, error) {
	description, err := stream.GetLastMsgForSubject(ctx, subject)
	if err != nil {
		return "", err
	}
	object := jetstream.ObjectInfo{NUID: "none"}
	_ = json.Unmarshal(description.Data, &object) // the chunks of a damaged one are strays
	return b.chunks(object.NUID), nil
}

func purge(ctx context.Context, stream jetstream.Stream, subjects ...string) error {
	for _, subject := range subjects {
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
	}
	return nil
}
