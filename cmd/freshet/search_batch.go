package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/textfile"
	"freshet/internal/textfmt"
	"freshet/serve/release"
	"freshet/web/admin/api"
)

type batchOptions struct {
	path, timings string
	warm          bool
}

// searchBatch prints a TREC run: LINE Q0 URL RANK SCORE freshet. A refused query is named and the rest go on.
func searchBatch(ctx context.Context, a *app, opts batchOptions, req index.Request) error {
	queries, err := readLines(opts.path)
	if err != nil {
		return err
	}
	searcher, curation, err := openLive(ctx, a)
	if err != nil {
		return err
	}
	defer searcher.Close()
	if opts.warm {
		if err := searcher.Warm(ctx); err != nil {
			return err
		}
	}

	req.Curation, req.NoControls, req.NoSnippets, req.NoTotal = curation, true, true, true
	out, refused := bufio.NewWriter(os.Stdout), 0
	var timings []byte
	for i, query := range queries {
		if strings.TrimSpace(query) == "" {
			continue
		}
		req.Query = query
		start := time.Now()
		result, err := searcher.Search(ctx, req)
		if _, pastLimit := errors.AsType[*index.LimitError](err); pastLimit {
			refused++
			a.say("%s, line %d: %v", opts.path, i+1, err)
		} else if err != nil {
			return errors.Join(err, out.Flush())
		}
		for _, part := range result.ReadAsWords {
			a.say("%s, line %d: %s", opts.path, i+1, readAsWords(part))
		}
		for rank, hit := range result.Hits {
			fmt.Fprintf(out, "%d Q0 %s %d %.6f freshet\n", i+1, hit.URL, req.Offset+rank+1, hit.Score)
		}
		if opts.timings != "" {
			timings = fmt.Appendln(timings, i+1, time.Since(start).Nanoseconds(), cpuTime())
		}
	}
	if err = out.Flush(); err == nil && opts.timings != "" {
		err = os.WriteFile(opts.timings, timings, 0o644)
	}
	if err != nil || refused == 0 {
		return err
	}
	return fmt.Errorf("refused %s", textfmt.Count(refused, "query"))
}

// openLive opens the live version in this process, as the change log now stands, and reads the curation to search it under.
func openLive(ctx context.Context, a *app) (version *index.Version, curation *index.Curation, err error) {
	cfg, err := config.Load(a.dir)
	if err != nil {
		return nil, nil, err
	}
	err = a.withAPI(func(c api.Client) error {
		if curation, err = api.Get[*index.Curation](ctx, c, "/curation", nil); err != nil {
			return err
		}
		version, _, err = release.OpenLive(ctx, a.dir, cfg, func(after uint64) ([]page.Change, error) {
			return api.Get[[]page.Change](ctx, c, "/changes", url.Values{"after": {strconv.FormatUint(after, 10)}})
		})
		return err
	})
	return version, curation, err
}

// cpuTime returns the nanoseconds that the process has used.
func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func readLines(path string) ([]string, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer f.Close()
	}
	text, err := textfile.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n"), nil
}
