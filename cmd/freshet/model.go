package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"freshet/index/embed"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/diskbudget"
	"freshet/internal/outbound"
	"freshet/internal/textfmt"
)

func modelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "List, get or turn off the model for search by meaning",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return listModels(a) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "get [NAME]",
		Short: "Download a model, and turn search by meaning on",
		Long: "NAME is english, which is the default, multilingual, or a model's name on Hugging Face.\n" +
			"If the download is cut off, the same command goes on from there. A model that is already here is not downloaded again.\n" +
			"HF_ENDPOINT names a mirror, HTTPS_PROXY a proxy, and HF_TOKEN opens a private model.",
		Example: "  freshet model get\n  freshet model get multilingual\n  freshet model get intfloat/e5-small-v2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := embed.FullName(append(args, "english")[0])
			return chooseModel(a, func(cfg config.Config) (embed.Spec, error) { return getModel(cmd.Context(), a, cfg, name) })
		},
	}, &cobra.Command{
		Use:   "use FOLDER",
		Short: "Copy a model from a folder, and turn search by meaning on",
		Long:  "The folder holds a BERT model as sentence-transformers saves it. Nothing is downloaded.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
				return usagef("%s is not a folder that can be read; to name a model, use `freshet model get`", args[0])
			}
			return chooseModel(a, func(cfg config.Config) (embed.Spec, error) {
				return embed.Copy(cmd.Context(), a.dir, args[0], diskbudget.Room(a.dir, cfg))
			})
		},
	}, &cobra.Command{
		Use:   "off",
		Short: "Turn search by meaning off, and keep the models",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := datadir.Check(a.dir); err != nil {
				return err
			}
			if _, err := settingsWithoutServer(a); err != nil {
				return err
			}
			if err := embed.ChooseNone(a.dir); err != nil {
				return err
			}
			printf("Search by meaning is off.\n")
			a.say("A live version keeps its model until the next build. A running daemon starts one, except after a rollback; otherwise run `freshet build`.")
			return nil
		},
	}, &cobra.Command{
		Use:   "list",
		Short: "List the models in the data folder",
		Args:  cobra.NoArgs,
		RunE:  cmd.RunE,
	}, &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a model that is no longer chosen",
		Long:  "NAME is a name or a folder from `freshet model list`. A version that was built with the model then searches by words alone.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := datadir.Check(a.dir); err != nil {
				return err
			}
			cfg, err := config.Load(a.dir)
			if err != nil {
				return err
			}
			spec, err := embed.Delete(a.dir, cfg, embed.FullName(args[0]))
			if err == nil {
				printf("Deleted %s.\n", spec.Name)
			}
			return err
		},
	})
	return cmd
}

// settingsWithoutServer refuses a command that a server in the settings would leave without effect.
func settingsWithoutServer(a *app) (config.Config, error) {
	cfg, err := config.Load(a.dir)
	if err == nil && cfg.Model.URL != "" {
		err = fmt.Errorf("model.url in %s names an embedding server; remove it there first, and restart the daemon", config.FileName)
	}
	return cfg, err
}

func chooseModel(a *app, install func(config.Config) (embed.Spec, error)) error {
	cfg, err := settingsWithoutServer(a)
	if err != nil {
		return err
	}
	if err := datadir.Create(a.dir); err != nil {
		return err
	}
	spec, err := install(cfg)
	a.screen.Progress("")
	if err == nil {
		err = embed.Choose(a.dir, spec)
	}
	if err != nil {
		return disk.Explain(err)
	}
	printf("Search by meaning is on, with %s (%s).\n", spec.Name, textfmt.Bytes(disk.Taken(spec.Dir)))
	return nil
}

func getModel(ctx context.Context, a *app, cfg config.Config, name string) (embed.Spec, error) {
	installed, err := embed.Installed(a.dir)
	if err != nil {
		return embed.Spec{}, err
	}
	if i := slices.IndexFunc(installed, func(s embed.Spec) bool { return s.IsCalled(name) && s.Check() == nil }); i >= 0 {
		return installed[i], nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if err := outbound.UseProxy(transport, cfg); err != nil {
		return embed.Spec{}, err
	}
	hub := embed.Hub{
		Transport: transport,
		Endpoint:  os.Getenv("HF_ENDPOINT"),
		Token:     strings.TrimSpace(os.Getenv("HF_TOKEN")),
		Room:      diskbudget.Room(a.dir, cfg),
		Progress: func(done, total int64) {
			a.screen.Progress(fmt.Sprintf("Downloading %s: %s of %s", name, textfmt.Bytes(done), textfmt.Bytes(total)))
		},
	}
	spec, err := hub.Download(ctx, a.dir, name)
	if err != nil && ctx.Err() != nil {
		err = errors.New("stopped; run the command again to go on")
	}
	return spec, err
}

func listModels(a *app) error {
	if err := datadir.Check(a.dir); err != nil {
		return err
	}
	cfg, err := config.Load(a.dir)
	if err != nil {
		return err
	}
	chosen, on, err := embed.Chosen(a.dir, cfg)
	if err != nil {
		return err
	}
	installed, err := embed.Installed(a.dir)
	if err != nil {
		return err
	}
	isChosen := func(s embed.Spec) bool { return s.Dir == chosen.Dir }
	if chosen.URL != "" {
		printf("* %s  at %s\n", chosen.Name, chosen.URL)
	} else if on && !slices.ContainsFunc(installed, isChosen) {
		printf("* %s  is missing; get it again\n", chosen.Name)
	}
	for _, spec := range installed {
		printf("%s %s  %s in %s\n", map[bool]string{true: "*", false: " "}[isChosen(spec)], spec.Name, textfmt.Bytes(disk.Taken(spec.Dir)), spec.Dir)
	}
	if !on {
		a.say("Search by meaning is off. To turn it on:")
		for _, short := range slices.Sorted(maps.Keys(embed.ShortNames)) {
			a.say("  freshet model get %-13s (%s)", short, embed.FullName(short))
		}
	}
	return nil
}
