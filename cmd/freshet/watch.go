package main

import (
	"errors"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"freshet/internal/textfile"
	"freshet/internal/weburl"
	"freshet/transparency"
)

// A token is never a flag's value, which every user of the machine could read in the list of processes.
const tokenVariable = "FRESHET_WATCH_TOKEN"

func watchCommand(a *app) *cobra.Command {
	var w transparency.Watch
	var tokenFile, keyFile string
	var once bool
	cmd := &cobra.Command{
		Use:   "watch URL --from NAME",
		Short: "Check a Freshet's availability from another machine",
		Long: "Makes a real search at URL twice an hour and sends the result there, for its transparency report.\n" +
			"While the service is down, the results wait in this machine's data folder.\n\n" +
			"It needs the token that `freshet watchers add NAME` prints on the service's machine,\n" +
			"in --token-file or " + tokenVariable + ".",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			service, err := serviceAddress(args[0])
			if err != nil {
				return usageError{err}
			}
			if w.Place, err = transparency.PlaceName(w.Place); err != nil {
				return usagef("--from: %w", err)
			}
			if w.Every < time.Second {
				return usagef("--every must be 1s or more")
			}
			if w.Token, err = readToken(tokenFile); err != nil {
				return err
			}
			if keyFile != "" {
				if w.Key, err = textfile.ReadSecret(keyFile); err != nil {
					return err
				}
			}
			if ip, _ := netip.ParseAddr(service.Hostname()); service.Scheme == "http" && !ip.IsLoopback() && service.Hostname() != "localhost" {
				a.say("The address is not https, so the token travels unencrypted.")
			}
			w.URL, w.Dir = service.String(), filepath.Join(a.dir, "watch")
			if once {
				return w.Once(cmd.Context())
			}
			a.say("Checking %s from %s every %s.", w.URL, w.Place, transparency.Seconds(w.Every.Seconds()))
			return w.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&w.Place, "from", "", "the `name` of this place, as its token was issued")
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "the `file` that holds the token")
	cmd.Flags().StringVar(&keyFile, "key-file", "", "a `file` that holds a key to search with, if the service requires sign-in")
	cmd.Flags().StringVar(&w.Query, "query", "", "a search that must find a page; without it, any proper answer will do")
	cmd.Flags().DurationVar(&w.Every, "every", transparency.CheckEvery, "how often to check")
	cmd.Flags().BoolVar(&once, "once", false, "check once, deliver and end, as for cron; status 1 if either fails")
	_ = cmd.MarkFlagRequired("from") // the flag exists
	return cmd
}

func serviceAddress(typed string) (*url.URL, error) {
	complete, err := weburl.Complete(typed)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(complete)
	if err == nil && u.RawQuery != "" {
		err = errors.New("give the address of the service's home page, without a query")
	}
	return u, err
}

func readToken(file string) (string, error) {
	token := os.Getenv(tokenVariable)
	if file != "" {
		var err error
		if token, err = textfile.ReadSecret(file); err != nil {
			return "", err
		}
	}
	fields := strings.Fields(token)
	if len(fields) != 1 {
		return "", usagef("give the token, and nothing else, in --token-file or %s; `freshet watchers add NAME` issues one on the service's machine", tokenVariable)
	}
	return fields[0], nil
}
