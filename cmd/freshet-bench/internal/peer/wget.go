package peer

import (
	"context"
	"errors"
	"os/exec"

	"freshet/cmd/freshet-bench/internal/process"
)

// Wget saves the pages of one site in a folder. It follows no link to another host, and fetches no pictures, styles or scripts.
func Wget(ctx context.Context, url, folder string) (process.Result, error) {
	if err := process.Need("wget2", "wget2"); err != nil {
		return process.Result{}, err
	}
	result, err := process.Run(process.Command(ctx, "wget2", "--no-config", "--no-proxy", "--no-span-hosts", "--no-hsts", "--no-hpkp", "--no-ocsp",
		"--quiet", "--recursive", "--level=0", "--ignore-tags=img,link,script,object", "--directory-prefix="+folder, url))
	const brokenLink = 8
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == brokenLink {
		err = nil
	}
	return result, err
}
