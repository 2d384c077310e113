package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
)

// ownCrawl crawls the largest manual, and has Freshet crawl it again unchanged.
func (b *bench) ownCrawl(ctx context.Context) ([]table.Line, error) {
	largest := b.largestManual()
	pages := &site.Manual{Dir: filepath.Join(b.corpus, largest.name)}
	server, err := site.Serve(0, pages)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	rateOf := func(crawler string, seconds float64) (float64, error) {
		sent, _ := pages.Tally()
		log.Printf("%s: %d pages in %.1f s", crawler, sent, seconds)
		if 10*int64(sent) < 9*largest.pages {
			return 0, fmt.Errorf("%s fetched only %d of the %d pages of %s", crawler, sent, largest.pages, largest.name)
		}
		return float64(sent) / seconds, nil
	}

	rate := table.Line{What: "crawl of an `--own` site, pages a second", Against: "wget2", Target: table.RatioAtLeast(0.4)}
	resent := table.Line{What: "its recrawl, unchanged: pages received to parse", Target: table.None()}
	rewritten := table.Line{What: "its recrawl, unchanged: pages rewritten", Target: table.None()}
	err = inTurn(b.longRounds, func() (float64, error) {
		f := freshet{b.binary, b.blank("data")}
		if _, err := f.run(ctx, "add", "--own", server.URL); err != nil {
			return 0, err
		}
		first, err := f.crawl(ctx)
		if err != nil {
			return 0, err
		}
		perSecond, err := rateOf("Freshet", first.seconds)
		if err != nil {
			return 0, err
		}
		again, err := f.crawl(ctx, "--all")
		sent, unchanged := pages.Tally()
		if err == nil && sent+unchanged < first.written {
			err = fmt.Errorf("the recrawl asked for only %d of %d pages", sent+unchanged, first.written)
		}
		resent.Ours, rewritten.Ours = append(resent.Ours, float64(sent)), append(rewritten.Ours, float64(again.written))
		return perSecond, err
	}, func() (float64, error) {
		result, err := peer.Wget(ctx, server.URL, b.blank("wget"))
		if err != nil {
			return 0, err
		}
		return rateOf("wget2", result.Wall)
	}, rate.Add)
	return []table.Line{rate, resent, rewritten}, err
}

func (b *bench) largestManual() manual {
	return slices.MaxFunc(b.sites, func(a, b manual) int { return cmp.Compare(a.pages, b.pages) })
}

type crawlRun struct {
	seconds float64
	written int // pages added or changed
}

var crawlSummary = regexp.MustCompile(`([\d,]+) pages? added, ([\d,]+) changed`)

func (f freshet) crawl(ctx context.Context, flags ...string) (crawlRun, error) {
	result, err := f.run(ctx, append([]string{"crawl"}, flags...)...)
	if err != nil {
		return crawlRun{seconds: result.Wall}, err
	}
	log.Printf("%s, in %.1f s and %.1f CPU s", strings.TrimSpace(result.Output), result.Wall, result.CPU)
	written, err := sumOf(crawlSummary, result.Output)
	return crawlRun{result.Wall, written}, err
}

// sumOf adds up the numbers that a pattern's groups find in a command's output.
func sumOf(pattern *regexp.Regexp, output string) (sum int, err error) {
	match := pattern.FindStringSubmatch(output)
	if match == nil {
		return 0, fmt.Errorf("expected %s in %q", pattern, output)
	}
	for _, number := range match[1:] {
		n, err := strconv.Atoi(strings.ReplaceAll(number, ",", ""))
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}
