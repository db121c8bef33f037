package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/record"
)

func recordCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "record",
		Short: "Save a range of Oracle's redo as files to replay",
		Long: `Save the captured tables' transactions that committed after --from and up to --to,
as a CSV that replay: reads, and beside it a script of the tables' definitions.

The definitions are those from before the range: from the prefix's history on
Kafka, or from the catalog for a table that no DDL has changed since.
The files hold real data, so it refuses if the source's rules hide any.
It changes nothing in the database or on Kafka.`,
		Example: "  redoline record --from 2841000 --to 2849500 -o orders.csv",
		Args:    cobra.NoArgs,
	}
	var config record.Config
	c.Flags().StringVar(&config.From, "from", "", "an SCN, or earliest (default: the last two redo logs)")
	c.Flags().StringVar(&config.To, "to", "", "an SCN (default: the present)")
	c.Flags().StringVarP(&config.Output, "output", "o", "redo.csv", "the file to write")
	c.Flags().StringVar(&config.SchemaPath, "schema", "", "a script that defines the tables as they were at --from")
	c.Flags().BoolVar(&config.IncludeHidden, "include-hidden", false, "save even the columns and rows that the source's rules hide")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, _ []string) error {
		if err := s.loadRules(filter.Source); err != nil {
			return err
		}
		config.Source = s.sourceOptions()
		config.History = s.checkpointedHistory
		config.Out = c.OutOrStdout()
		config.Tables = s.Tables
		config.RulesPath = s.SourceRules
		return record.Run(c.Context(), config)
	})
	return c
}

// checkpointedHistory returns the pipeline's last checkpoint and its history, or nothing if there is no pipeline.
func (s *settings) checkpointedHistory(ctx context.Context) (checkpoint *event.Checkpoint, history []*event.DDL, err error) {
	if !s.hasPipeline() {
		return nil, nil, nil
	}
	err = s.withPipeline(ctx, func(ctx context.Context) (err error) {
		checkpoint, err = s.cluster().LastCheckpoint(ctx, s.Prefix) // first, so that the history covers it
		if err != nil {
			return err
		}
		history, err = s.cluster().History(ctx, s.Prefix)
		return err
	})
	return checkpoint, history, err
}
