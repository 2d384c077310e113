// Command freshet is a self-hosted web search engine: the daemon, its child processes and the CLI.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/disk"
	"freshet/serve/release"
	"freshet/web/admin/api"
)

func main() {
	release.RunChild()
	os.Exit(execute())
}

// execute returns the exit status: 0 done, 1 failed or refused, 2 wrong usage.
func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	a := &app{screen: terminal.NewScreen(os.Stderr)}
	log.SetOutput(a.screen)
	cmd, err := rootCommand(a).ExecuteContextC(ctx)
	a.screen.Progress("")

	_, failed := errors.AsType[failure](err)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case misused || !failed || errors.Is(err, api.ErrInvalid):
		fmt.Fprintf(a.screen, "freshet: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		return 2
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(a.screen, "freshet: interrupted")
	default:
		fmt.Fprintln(a.screen, "freshet:", disk.Explain(err))
	}
	return 1
}
