package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

func (b *bench) overHTTP(ctx context.Context) ([]table.Line, error) {
	lists, err := b.queryLists(ctx)
	if err != nil {
		return nil, err
	}
	bleve := b.artifact("bleve-1", b.stamp(1))
	err = bleve.ensure(func() error {
		return b.withPages(ctx, 1, workload.WritePlain, func(pages io.Reader) error { return peer.IndexStatic(ctx, pages, bleve.path) })
	})
	if err != nil {
		return nil, err
	}
	rate := table.Line{What: "queries per CPU second through HTTP, with snippets", Against: "stock Bleve", Target: table.RatioAtLeast(8)}
	err = inTurn(b.longRounds, func() (pass, error) {
		_, server, err := b.serveCopy(ctx, 1, noLimits)
		if err != nil {
			return pass{}, err
		}
		defer server.Stop()
		return askInTurn(ctx, "Freshet", server, lists)
	}, func() (pass, error) {
		server, err := process.Serve(process.Command(ctx, b.self, bleveServeRole, bleve.path))
		if err != nil {
			return pass{}, err
		}
		defer server.Stop()
		return askInTurn(ctx, "Bleve", server, lists)
	}, func(ours, theirs pass) { rate.Add(ours.perCPUSecond(), theirs.perCPUSecond()) })
	return []table.Line{rate}, err
}

// serveCopy starts a daemon on a copy of the live version, since a daemon changes its folder.
func (b *bench) serveCopy(ctx context.Context, copies int, l settings) (freshet, *process.Server, error) {
	f := freshet{b.binary, b.blank("data")}
	live, err := b.live(ctx, copies)
	if err == nil {
		err = copyData(f.data, live.data)
	}
	if err != nil {
		return f, nil, err
	}
	server, err := f.start(ctx, l, 10*time.Minute)
	if err != nil {
		return f, nil, err
	}
	if err := awaitRest(ctx, server); err != nil {
		server.Stop()
		return f, nil, err
	}
	return f, server, nil
}

// askInTurn sends one query after another, and counts the CPU time of all the server's processes.
func askInTurn(ctx context.Context, engine string, server *process.Server, lists queryLists) (pass, error) {
	p := pass{engine: engine}
	if err := warmUp(ctx, server, lists); err != nil {
		return p, err
	}
	before := process.ReadFamily(server.PID).Total().CPU
	for _, query := range lists.timed {
		hits, latency, err := search(ctx, server, query)
		if err != nil {
			return p, fmt.Errorf("%s: %w", engine, err)
		}
		p.latencies, p.hits = append(p.latencies, latency), p.hits+len(hits)
		if slices.ContainsFunc(hits, func(h peer.Hit) bool { return h.Snippet != "" }) {
			p.answered++
		}
	}
	p.cpu = process.ReadFamily(server.PID).Total().CPU - before
	return p, p.check()
}

func warmUp(ctx context.Context, server *process.Server, lists queryLists) error {
	for _, query := range lists.warmUp {
		if _, _, err := search(ctx, server, query); err != nil {
			return err
		}
	}
	return nil
}

func search(ctx context.Context, server *process.Server, query string) (hits []peer.Hit, milliseconds float64, err error) {
	var answer peer.Answer
	start := time.Now()
	err = getJSON(ctx, server.URL+"/api/v1/search?q="+url.QueryEscape(query), &answer)
	return answer.Hits, time.Since(start).Seconds() * 1000, err
}
