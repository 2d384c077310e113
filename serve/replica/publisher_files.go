package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/datadir"
	"freshet/internal/notify"
	"freshet/internal/timeutil"
)

// resendAfter bounds how often a replica's complaint has a file put again.
const resendAfter = time.Minute

// uploader keeps the files of live and standby in the bucket, with their models, and no others.
type uploader struct {
	publisher *Publisher
	wake      notify.Signal
	// models is the part that names only files that have been put. It is nil until then.
	models atomic.Pointer[content]

	turn      lock // held for a step, and guards the fields up to mu
	shelf     shelf
	announced []upload
	// stored is what the bucket held at the time checked.
	stored  []blobs.File
	checked time.Time
	resent  map[blobs.File]time.Time

	mu       sync.Mutex
	versions []index.Manifest
	known    bool
	trouble  trouble
}

// upload is a file for the bucket, and where its content begins.
type upload struct {
	blobs.File
	path   string
	offset int64
}

func newUploader(p *Publisher) *uploader {
	return &uploader{publisher: p, wake: notify.New(), turn: newLock(), resent: map[blobs.File]time.Time{}}
}

func sameVersions(a, b []index.Manifest) bool {
	return slices.EqualFunc(a, b, func(a, b index.Manifest) bool { return a.Checksum == b.Checksum })
}

func (u *uploader) want(versions []index.Manifest) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.known || !sameVersions(versions, u.versions) {
		u.versions, u.known = versions, true
		u.wake.Notify()
	}
}

func (u *uploader) wanted() (versions []index.Manifest, known bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.versions, u.known
}

func (u *uploader) lastProblem() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.versions) > 0 && u.versions[0].OnCluster() {
		return ErrCannot
	}
	return u.trouble.err
}

func (u *uploader) run(ctx context.Context) {
	conn := u.publisher.opts.Conn
	defer conn.OnConnect(u.wake.Notify)()
	var reported error
	for dropped := false; ctx.Err() == nil; {
		var err error
		if u.publisher.wanted() {
			err, dropped = u.step(ctx), false
		} else if !dropped && u.publisher.unwanted() {
			dropped, u.stored = blobs.Bucket{Conn: conn, Name: blobs.Index}.Drop(ctx) == nil, nil
		}
		u.mu.Lock()
		u.trouble.note(err)
		failures := u.trouble.times
		u.mu.Unlock()
		if problem := u.lastProblem(); ctx.Err() == nil && conn.IsConnected() {
			logChange(reported, problem, "the replicas cannot get the live version", "the replicas can get the live version again")
			reported = problem
		}
		pause(ctx, timeutil.Doubled(time.Second, max(0, failures-3), time.Minute), u.wake)
	}
}

// step brings the bucket up to date. It returns early if other versions are wanted meanwhile.
func (u *uploader) step(ctx context.Context) error {
	if err := u.turn.take(ctx); err != nil {
		return err
	}
	defer u.turn.release()
	opts := &u.publisher.opts
	versions, known := u.wanted()
	k, err := u.publisher.loadKey()
	if err = cmp.Or(opts.Conn.Problem(), err); err != nil || !known {
		return err
	}
	local := slices.DeleteFunc(slices.Clone(versions), index.Manifest.OnCluster)
	models, ofModels, err := u.shelf.describe(opts.Dir, opts.Config, local)
	if err != nil {
		return err
	}
	ofVersions := uploadsOf(opts.Dir, local)
	var all []blobs.File
	for _, f := range slices.Concat(ofModels, u.announced, ofVersions) {
		all = append(all, f.File)
	}
	if slices.Equal(all, u.stored) && time.Since(u.checked) < 2*checkEvery {
		return nil
	}
	u.stored = nil
	bucket := k.bucket(opts.Conn)
	if err := u.dropDamaged(ctx, bucket, all); err != nil {
		return err
	}
	missing, err := bucket.Keep(ctx, all)
	if err != nil {
		return err
	}
	if err := u.putMissing(ctx, bucket, ofModels, missing, nil); err != nil {
		u.shelf = shelf{} // a file may have changed since it was described
		return err
	}
	if err := u.announce(models, ofModels); err != nil {
		return err
	}
	outdated := func() bool {
		now, _ := u.wanted()
		return !sameVersions(now, versions)
	}
	if err := u.putMissing(ctx, bucket, ofVersions, missing, outdated); err != nil || outdated() {
		return err
	}
	u.stored, u.checked = all, time.Now()
	return nil
}

func uploadsOf(dir string, versions []index.Manifest) (uploads []upload) {
	for _, m := range versions {
		uploads = append(uploads, uploadsIn(filepath.Join(dir, datadir.Versions, m.ID), filesOf(m))...)
	}
	return uploads
}

func uploadsIn(dir string, files map[string]blobs.File) (uploads []upload) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		uploads = append(uploads, upload{File: files[path], path: filepath.Join(dir, path)})
	}
	return uploads
}

func (u *uploader) announce(models []model, files []upload) error {
	part, err := encode(models)
	if err != nil {
		return err
	}
	u.announced = files
	if before := u.models.Swap(&part); before == nil || before.digest != part.digest {
		u.publisher.wake.Notify()
	}
	return nil
}

// dropDamaged deletes the files that a replica could not use, so that they are put again.
func (u *uploader) dropDamaged(ctx context.Context, bucket blobs.Bucket, all []blobs.File) error {
	maps.DeleteFunc(u.resent, func(_ blobs.File, at time.Time) bool { return time.Since(at) > resendAfter })
	for _, peer := range u.publisher.opts.Roster.Replicas() {
		if peer.State != cluster.Up || peer.Replica.Damaged == "" {
			continue
		}
		at := slices.IndexFunc(all, func(f blobs.File) bool { return f.String() == peer.Replica.Damaged })
		if at >= 0 && u.resent[all[at]].IsZero() {
			if err := bucket.Delete(ctx, all[at]); err != nil {
				return err
			}
			u.resent[all[at]] = time.Now()
		}
	}
	return nil
}

// putMissing stops between two files once outdated says so.
func (u *uploader) putMissing(ctx context.Context, bucket blobs.Bucket, files []upload, missing []blobs.File, outdated func() bool) error {
	for _, f := range files {
		if !slices.Contains(missing, f.File) || outdated != nil && outdated() {
			continue
		}
		content, err := os.Open(f.path)
		if err != nil {
			return err
		}
		err = errors.Join(bucket.Put(ctx, f.File, io.NewSectionReader(content, f.offset, f.Bytes)), content.Close())
		if _, refused := errors.AsType[*jetstream.APIError](err); refused {
			// If NATS is full, it must have room again for removals.
			return errors.Join(fmt.Errorf("NATS does not take %w; see whether it has enough disk", err), bucket.Delete(ctx, f.File))
		} else if err != nil {
			return err
		}
	}
	return nil
}
