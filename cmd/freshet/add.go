package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/crawl/source/sourcelist"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func addCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add URL... [--from FILE] [--trusted] [--own] [--aggregate] | add DIR --url BASE",
		Short: "Follow sites, feeds, sitemaps or a folder",
		Long: "Adds sources without fetching them. A site's scope is its URL's folder; a feed's is its entries,\n" +
			"wherever they are. Adding a source again changes only the settings that are given.\n" +
			"With --url, DIR is a folder or a mounted share, whose files are kept in step at each run.",
	}
	flags := addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		urls, err := flags.urls(args)
		if err != nil {
			return err
		}
		if len(urls) == 0 {
			return usagef("give the URL of a site, a feed or a sitemap, or a list of them with --from FILE")
		}
		if err := flags.settings.Validate(); err != nil { // the API would take an empty pattern for none
			return err
		}
		if _, err := flags.credentials.read(cmd.Flag("credentials").Changed); err != nil {
			return err
		}
		fields := flags.credentials.addTo(flagFields(cmd, "reset", "force", "no-credentials"))
		fields.Set("url", strings.Join(urls, "\n"))
		for _, option := range source.Options {
			if cmd.Flag(option.Name).Changed {
				fields.Set(option.Name, strings.Join(option.Get(flags.settings), "\n"))
			}
		}
		a.ifMissing = daemon.Create
		if !flags.settings.Edit.Force && a.screen.IsTerminal() && term.IsTerminal(int(os.Stdin.Fd())) {
			if err := a.confirmLosses(cmd.Context(), fields); err != nil {
				return err
			}
			fields.Set("force", "true")
		}
		return a.do(cmd.Context(), "/sources/add", fields)
	}
	return cmd
}

// confirmLosses asks a person before new patterns remove pages.
func (a *app) confirmLosses(ctx context.Context, fields url.Values) error {
	trial := maps.Clone(fields)
	trial.Set("dry_run", "true")
	job, err := post[[]crawl.Added](ctx, a, "/sources/add", trial)
	losses := describe.Losses(job.Result)
	if err != nil || losses == "" {
		return err
	}
	fmt.Fprintf(a.screen, "%s\nGo on? [y/N] ", losses)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-typed:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed")
		}
		return nil
	}
}

// sourceFlags are the flags that `add` and `run` share.
type sourceFlags struct {
	settings    source.Config
	from        []string
	credentials credentialsFile
	flags       *pflag.FlagSet
	// base is the address of the folder that the argument names.
	base string
}

func addFlags(cmd *cobra.Command) *sourceFlags {
	f, flags := &sourceFlags{flags: cmd.Flags()}, cmd.Flags()
	flags.StringArrayVar(&f.from, "from", nil, "also add the URLs in a `file`: a list, CSV or OPML; - is standard input")
	flags.StringVar(&f.base, "url", "", "the `address` at which people open the folder: https://, smb:// or file://")
	for _, option := range source.Options {
		flag := flags.VarPF(optionFlag{option, &f.settings}, option.Name, "", option.Usage)
		flag.Hidden = option.Name == "folder" // the argument sets it
		if option.Kind == source.Switch {
			flag.NoOptDefVal = "true"
		}
	}
	flags.StringVar(&f.credentials.path, "credentials", "", "sign in with the TOML in a `file`: username and password, [headers] or [form]; - is standard input")
	flags.BoolVar(&f.settings.Edit.NoCredentials, "no-credentials", false, "delete its credentials; its pages stay closed unless it is --public")
	flags.BoolVar(&f.settings.Edit.Reset, "reset", false, "clear the settings that are not given, if it is a source already")
	flags.BoolVar(&f.settings.Edit.Force, "force", false, "accept patterns that remove more than half of its pages, without asking")
	return f
}

// optionFlag is one of a source's options as a flag.
type optionFlag struct {
	option source.Option
	config *source.Config
}

func (f optionFlag) Set(text string) error { return f.option.Set(f.config, text) }
func (f optionFlag) String() string        { return strings.Join(f.option.Get(*f.config), " ") }

func (f optionFlag) Type() string {
	if f.option.Kind == source.Switch {
		return "bool"
	}
	return "string"
}

// configs returns the sources of the command line, each with the flags.
func (f *sourceFlags) configs(args []string) ([]source.Config, error) {
	f.flags.Visit(func(flag *pflag.Flag) { f.settings.Edit.Given = append(f.settings.Edit.Given, flag.Name) })
	given, err := f.credentials.read(f.flags.Changed("credentials"))
	if err != nil {
		return nil, err
	}
	f.settings.Edit.Credentials, f.settings.Edit.AtEachStart = given, true
	urls, err := f.urls(args)
	configs := slices.Repeat([]source.Config{f.settings}, len(urls))
	for i, url := range urls {
		configs[i].URL = url
	}
	return configs, err
}

// urls returns the URLs in the arguments and in the --from files, each once.
func (f *sourceFlags) urls(args []string) (all []string, err error) {
	if f.base != "" {
		return f.folder(args)
	}
	seen := map[string]bool{}
	add := func(url string) {
		if !seen[url] {
			all, seen[url] = append(all, url), true
		}
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			return nil, usagef("%s is a file; to add the URLs in it, give it with --from", arg)
		}
		url, err := weburl.CompletePage(arg)
		// A mirror's folder may be named after its site, but a name without a dot is no site.
		if info, statErr := os.Stat(arg); statErr == nil && info.IsDir() && (err != nil || !strings.Contains(weburl.Host(url), ".")) {
			return nil, usagef("%s is a folder; say with --url where people open it, as in --url smb://files/share/", arg)
		}
		if err != nil {
			return nil, usageError{err}
		}
		add(url)
	}
	for _, path := range f.from {
		urls, err := readList(path)
		if err != nil {
			return nil, err
		}
		for _, url := range urls {
			add(url)
		}
	}
	return all, nil
}

// folder takes the one argument for a folder, and returns its address.
func (f *sourceFlags) folder(args []string) ([]string, error) {
	if len(args) != 1 || len(f.from) > 0 || strings.Contains(args[0], "://") {
		return nil, usagef("--url goes with one folder, as in `freshet add /mnt/share --url smb://files/share/`")
	}
	base, err := source.FolderURL(f.base)
	if err != nil {
		return nil, usagef("--url %w", err)
	}
	dir, err := filepath.Abs(args[0])
	return []string{base}, cmp.Or(err, f.flags.Set("folder", dir))
}

// readList reads a file of sources, and names the lines that it cannot use.
func readList(path string) (urls []string, err error) {
	var data []byte
	if path == "-" {
		path = "standard input"
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("read the list of sources: %w", err)
	}
	urls, skipped, err := sourcelist.URLs(path, data)
	for _, line := range skipped {
		fmt.Fprintln(os.Stderr, terminal.Line(line))
	}
	return urls, err
}
