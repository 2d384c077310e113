package main

import (
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"

	"freshet/index"
	"freshet/index/embed"
	"freshet/index/relevance"
	"freshet/internal/config"
	"freshet/internal/textfmt"
	"freshet/serve/release"
)

func evalCommand(a *app) *cobra.Command {
	var lang string
	var asJSON, wordsOnly bool
	var keep string
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Score the ranking on a judged collection",
		Long: "Indexes a collection in BEIR's layout (corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv)\n" +
			"in a temporary folder, searches it as a visitor would, and scores the first ten hits.\n" +
			"If the data folder has a model, it embeds the collection and blends in meaning.\n" +
			"With index.engine = \"opensearch\" it uses a temporary index in the cluster. The data folder is not touched.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := language.Parse(lang); lang != "" && err != nil {
				return usagef("--lang takes a language code, such as en")
			}
			scores, err := evaluate(cmd.Context(), a, args[0], lang, wordsOnly, keep)
			if err != nil {
				return err
			}
			if scores.Refused > 0 {
				a.say("Past a limit of the query language, and so scored 0: %d of the queries.", scores.Refused)
			}
			if len(scores.Absent) > 0 {
				a.say("Judged relevant but not in corpus.jsonl, and so counted as missed: %s, such as %q.", textfmt.Count(len(scores.Absent), "document"), scores.Absent[0])
			}
			if asJSON {
				return printJSON(scores)
			}
			if scores.Model != "" {
				printf("model      %s\n", scores.Model)
			}
			printf("documents  %d\nqueries    %d\nnDCG@10    %.4f\nMRR@10     %.4f\nRecall@10  %.4f\n",
				scores.Documents, scores.Queries, scores.NDCG, scores.MRR, scores.Recall)
			return nil
		},
	}
	cmd.Flags().StringVar(&lang, "lang", "", "the documents' language `code`; detected for each if not given")
	cmd.Flags().BoolVar(&wordsOnly, "words-only", false, "leave out search by meaning")
	cmd.Flags().StringVar(&keep, "vectors", "", "keep the vectors in this `folder`, so that another run need not compute them")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scores as JSON")
	return cmd
}

func evaluate(ctx context.Context, a *app, dir, lang string, wordsOnly bool, keep string) (scores relevance.Scores, err error) {
	cfg, err := config.Load(a.dir)
	if err != nil {
		return scores, err
	}
	var model *relevance.Model
	if spec, on, err := embed.Chosen(a.dir, cfg); err != nil && !wordsOnly {
		return scores, err
	} else if on && !wordsOnly {
		model = &relevance.Model{Spec: spec, Keep: keep, Progress: func(n int) { a.screen.Progress("embedded " + textfmt.Count(n, "document")) }}
		defer a.screen.Progress("")
	}
	if cfg.Index.Engine != config.OpenSearch {
		return relevance.Evaluate(ctx, dir, lang, nil, model)
	}
	// A new mark in the index's name keeps the daemon from deleting it as a leftover of its own.
	err = release.WithCluster(cfg, release.NewMark(), func(cluster *index.Cluster) error {
		scores, err = relevance.Evaluate(ctx, dir, lang, cluster, model)
		return err
	})
	return scores, err
}
