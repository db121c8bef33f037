package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/ops/deadletters"
)

func lettersCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "dead-letters",
		Short: "List the rows that a sink has set aside, or apply them",
		Long: `List the rows that a sink has set aside on its dead-letter topic, up to 10,000.

With --replay, apply them, each followed by the later changes of its key. Their
tables are paused meanwhile. A row that is refused again goes back on the topic.`,
		Example: "  redoline dead-letters\n  redoline dead-letters --replay",
		Args:    cobra.NoArgs,
	}
	replay := c.Flags().Bool("replay", false, "apply them to REDOLINE_SINK")
	asJSON := c.Flags().Bool("json", false, "print JSON")
	c.RunE = operateWith(func(ctx context.Context, c *cobra.Command, s *settings, _ []string) error {
		target, err := s.target(ctx)
		if err != nil {
			return err
		}
		defer target.Close()
		run := deadletters.List
		if *replay {
			run = deadletters.Replay
		}
		report, err := run(ctx, deadletters.Config{Pipeline: s.pipeline(), Sink: s.sinkConfig(), Target: target, By: whoAmI()})
		if err != nil {
			return err
		}
		return show(c.OutOrStdout(), *asJSON, report, report.String(), report.Settled())
	})
	return c
}
