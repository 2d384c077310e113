// Package peer runs the programs that Freshet is measured against, each as its documentation would have it used.
package peer

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"freshet/cmd/freshet-bench/internal/process"
)

// XapianSource is the C++ program that Xapian runs.
//
//go:embed driver/xapian.cc
var XapianSource string

// Xapian is the path of the compiled driver.
type Xapian string

// Compile writes the driver.
func (x Xapian) Compile(ctx context.Context) error {
	if err := process.Need("g++", "g++"); err != nil {
		return err
	}
	if err := process.Need("xapian-config", "libxapian-dev"); err != nil {
		return err
	}
	cmd := process.Command(ctx, "g++", "-O2", "-std=c++17", "-x", "c++", "-", "-o", string(x), "-lxapian")
	cmd.Stdin = strings.NewReader(XapianSource)
	_, err := process.Run(cmd)
	return err
}

// Index makes a compacted database of plain pages.
func (x Xapian) Index(ctx context.Context, pages io.Reader, database string) error {
	cmd := process.Command(ctx, string(x), "index", database)
	cmd.Stdin = pages
	_, err := process.Run(cmd)
	return err
}

// Search returns the command that answers a file of queries as `freshet search --batch --timings` does.
func (x Xapian) Search(ctx context.Context, database, queries, timings string) *exec.Cmd {
	return process.Command(ctx, string(x), "search", database, queries, timings)
}

// Omindex adds the HTML files of a folder, served at url, to a database, and says how many they were.
func Omindex(ctx context.Context, folder, url, database string) (result process.Result, pages int, err error) {
	if err := process.Need("omindex", "xapian-omega"); err != nil {
		return result, 0, err
	}
	result, err = process.Run(process.Command(ctx, "omindex", "--db", database, "--url", url, "--verbose", "--follow", "--no-delete",
		"--mime-type-match=*.html:text/html", "--mime-type-match=*:ignore", folder))
	if pages = strings.Count(result.Output, "... added"); err == nil && pages == 0 {
		err = fmt.Errorf("omindex found no page in %s", folder)
	}
	return result, pages, err
}
