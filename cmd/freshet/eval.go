package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/relevance"
)

func evalCommand(a *app) *cobra.Command {
	var lang string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Score the ranking on a judged collection",
		Long: "Indexes a collection in BEIR's layout (corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv)\n" +
			"in a temporary folder, searches it as a visitor would, and scores the first ten hits.\n" +
			"The data folder is not touched.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scores, err := relevance.Evaluate(cmd.Context(), args[0], lang)
			if err != nil {
				return err
			}
			if scores.Refused > 0 {
				a.say("Past a limit of the query language, and so scored 0: %d of the queries.", scores.Refused)
			}
			if asJSON {
				return printJSON(scores)
			}
			printf("documents  %d\nqueries    %d\nnDCG@10    %.4f\nMRR@10     %.4f\nRecall@10  %.4f\n",
				scores.Documents, scores.Queries, scores.NDCG, scores.MRR, scores.Recall)
			return nil
		},
	}
	cmd.Flags().StringVar(&lang, "lang", "", "the documents' language `code`; detected for each if not given")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the scores as JSON")
	return cmd
}
