package main

import (
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/index"
	"freshet/internal/backup"
	"freshet/internal/journal"
	"freshet/internal/nullable"
	"freshet/internal/store"
	"freshet/transparency"
)

// commit is set by the packaging script, which can name it where Go cannot, such as in a linked work tree.
var commit string

// program is what `freshet version` says.
type program struct {
	Version  string  `json:"version"`
	Commit   *string `json:"commit"`
	Go       string  `json:"go"`
	Platform string  `json:"platform"`
	Formats  formats `json:"formats"`
}

// formats are the newest that this program reads, and the ones that it writes.
type formats struct {
	Store   int `json:"store"`
	Index   int `json:"index"`
	Journal int `json:"journal"`
	Report  int `json:"report"`
	Backup  int `json:"backup"`
	// Workers and replicas must have the daemon's Protocol, Extractor and Index.
	Protocol  int `json:"protocol"`
	Extractor int `json:"extractor"`
}

func currentFormats() formats {
	return formats{store.Format, index.Format, journal.Format, transparency.Format, backup.Format, daemon.Program.Protocol, daemon.Program.Extractor}
}

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Name this program's version, commit and stored formats",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p := program{
				Version: daemon.Version, Commit: nullable.IfZero(builtFrom()), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
				Formats: currentFormats(),
			}
			if asJSON {
				return printJSON(p)
			}
			from := "unknown: built outside a Git clone, or with -buildvcs=false"
			if p.Commit != nil {
				from = *p.Commit
			}
			f := p.Formats
			printf("freshet %s (%s, %s)\ncommit  %s\nformats store %d, index %d, journal %d, report %d, backup %d\ncluster protocol %d, extractor %d\n",
				p.Version, p.Go, p.Platform, from, f.Store, f.Index, f.Journal, f.Report, f.Backup, f.Protocol, f.Extractor)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// builtFrom returns the commit, marked as Git does if the tree had changes, or "" if the build did not record one.
func builtFrom() string {
	info, ok := debug.ReadBuildInfo()
	if commit != "" || !ok {
		return commit
	}
	for _, setting := range info.Settings {
		if setting.Key != "vcs.revision" {
			continue
		}
		if slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"}) {
			return setting.Value + "-dirty"
		}
		return setting.Value
	}
	return ""
}
