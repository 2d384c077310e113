package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"freshet/cmd/freshet-bench/internal/table"
)

// firstStatus starts a daemon on a folder that commands have filled, and at once asks for the pages that count all of it.
func (b *bench) firstStatus(ctx context.Context) ([]table.Line, error) {
	live, err := b.live(ctx, costlyCopies)
	if err != nil {
		return nil, err
	}
	status := table.Line{What: "first `/status` after a start, at 15 times the corpus, ms", Target: table.Under(50)}
	report := table.Line{What: "this month's report right after it, ms", Target: table.Under(300)}
	for range b.longRounds {
		f := freshet{b.binary, b.blank("data")}
		if err := copyData(f.data, live.data); err != nil {
			return nil, err
		}
		statusTook, reportTook, err := f.timeFirstPages(ctx)
		if err != nil {
			return nil, err
		}
		status.Ours, report.Ours = append(status.Ours, statusTook), append(report.Ours, reportTook)
	}
	return []table.Line{status, report}, nil
}

func (f freshet) timeFirstPages(ctx context.Context) (statusTook, reportTook float64, err error) {
	daemon, err := f.start(ctx, defaultLimits, 10*time.Minute)
	if err != nil {
		return 0, 0, err
	}
	defer daemon.Stop()
	statusURL, reportURL := daemon.URL+"/status", daemon.URL+"/reports/monthly/"+time.Now().UTC().Format("2006-01")
	if statusTook, err = timePage(ctx, statusURL); err != nil {
		return 0, 0, err
	}
	if reportTook, err = timePage(ctx, reportURL); err != nil {
		return 0, 0, err
	}

	var status struct {
		Pages int `json:"stored_pages"`
	}
	var report struct {
		Freshness struct {
			Imported struct{ Value int } `json:"first_imports"`
		}
	}
	if err := getJSON(ctx, statusURL+".json", &status); err != nil {
		return 0, 0, err
	}
	// Quarantined pages never became searchable.
	if err = getJSON(ctx, reportURL+".json", &report); err == nil && 10*report.Freshness.Imported.Value <= 9*status.Pages {
		err = fmt.Errorf("the report has %d of the %d pages; if the work folder is from an earlier month, delete it", report.Freshness.Imported.Value, status.Pages)
	}
	return statusTook, reportTook, err
}

// timePage returns the milliseconds until a page's last byte.
func timePage(ctx context.Context, url string) (float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return 1000 * time.Since(began).Seconds(), err
}
