package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/internal/scriptsite"
)

const renderedPages = 150

// renderedCrawl crawls a docsify site and a Vite application with --own --render.
func (b *bench) renderedCrawl(ctx context.Context) (lines []table.Line, err error) {
	modules := os.Getenv(scriptsite.Variable)
	if modules == "" {
		return nil, fmt.Errorf("run `npm install %s`, and set %s to the whole path of node_modules", scriptsite.Packages, scriptsite.Variable)
	}
	for _, kind := range []struct {
		name string
		make func(ctx context.Context, modules, dir string, articles []scriptsite.Article) error
	}{{"docsify", scriptsite.Docsify}, {"Vite", scriptsite.Vite}} {
		dir := b.blank(kind.name)
		if err := kind.make(ctx, modules, dir, articles()); err != nil {
			return lines, err
		}
		measured, err := b.render(ctx, kind.name, scriptsite.Handler(dir))
		if err != nil {
			return lines, err
		}
		lines = append(lines, measured...)
	}
	return lines, nil
}

// articles have about a thousand words each, in eight sections.
func articles() (all []scriptsite.Article) {
	for n := range renderedPages {
		a := scriptsite.Article{Name: fmt.Sprint("gauge-", n), Title: fmt.Sprint("Gauge ", n)}
		for week := range 8 {
			s := scriptsite.Section{Title: fmt.Sprint("Week ", week+1)}
			for day := range 7 {
				s.Paragraphs = append(s.Paragraphs, fmt.Sprintf("On day %d gauge %d stood at %d centimetres, and the river below the old mill was clear.", 7*week+day+1, n, 40+day*n%37))
			}
			a.Sections = append(a.Sections, s)
		}
		all = append(all, a)
	}
	return all
}

func (b *bench) render(ctx context.Context, name string, handler http.Handler) ([]table.Line, error) {
	var requests atomic.Int64
	server, err := site.Serve(0, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	if err != nil {
		return nil, err
	}
	defer server.Close()
	rate := table.Line{What: "rendered crawl of " + name + ", pages a second", Target: table.AtLeast(3)}
	cpu := table.Line{What: "its CPU ms for a page, all processes"}
	memory := table.Line{What: "its peak PSS in MiB, all processes", Target: table.Under(1024)}
	asked := table.Line{What: "its requests for a page"}
	for range b.longRounds {
		f := freshet{b.binary, b.blank("data")}
		if _, err := f.run(ctx, "add", "--own", "--render", server.URL); err != nil {
			return nil, err
		}
		var usage familyUsage
		result, err := process.RunWatchedEvery(250*time.Millisecond, f.command(ctx, "crawl"), usage.sample)
		if err != nil {
			return nil, err
		}
		log.Printf("%s: %s, in %.1f s", name, strings.TrimSpace(result.Output), result.Wall)
		if err := f.checkRendered(ctx); err != nil {
			return nil, err
		}
		const pages = renderedPages + 1
		rate.Ours, cpu.Ours = append(rate.Ours, pages/result.Wall), append(cpu.Ours, 1000*usage.cpu/pages)
		memory.Ours, asked.Ours = append(memory.Ours, usage.peak/mebibyte), append(asked.Ours, float64(requests.Swap(0))/pages)
	}
	return []table.Line{rate, cpu, memory, asked}, nil
}

// checkRendered fails unless every article is stored up to its last paragraph.
func (f freshet) checkRendered(ctx context.Context) error {
	export, err := f.run(ctx, "export")
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(articles(), func(a scriptsite.Article) bool {
		return !strings.Contains(export.Output, a.Sections[len(a.Sections)-1].Paragraphs[6])
	}); i >= 0 {
		return fmt.Errorf("the text of article %d is not stored", i)
	}
	return nil
}

// familyUsage is sampled, because the browser's processes are killed, and so are in nobody's account of its children.
type familyUsage struct{ cpu, peak float64 }

func (u *familyUsage) sample(family process.Family) {
	var pss float64
	for _, m := range family {
		if p, err := procfs.NewProc(m.PID); err == nil {
			maps, _ := p.ProcSMapsRollup() // it may just have ended
			pss += float64(maps.Pss)
		}
	}
	u.cpu, u.peak = max(u.cpu, family.Total().CPU), max(u.peak, pss)
}
