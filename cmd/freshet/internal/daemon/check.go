package daemon

import (
	"context"
	"errors"

	"freshet/crawl"
)

// Check fetches a URL as the crawler would, and indexes nothing.
var Check = operation("check", (*Daemon).checkURL)

func (d *Daemon) checkURL(context.Context, crawl.Check, Progress) (crawl.Reading, error) {
	return crawl.Reading{}, errors.New("only local files can be checked")
}
