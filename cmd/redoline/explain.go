package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/ops/explain"
)

func explainCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "explain FILE.sql",
		Short: "Show what each statement of a release script would do, and run none",
		Long: `Show, for each statement of a script, the rule that passes or stops it, the change
to the Avro schema, and what the sink would run or why it would pause.

It reaches no database. For PostgreSQL, MySQL, SQLite and Oracle the scheme of
REDOLINE_SINK is enough, and other targets need their whole URL. The tables are at
first as the pipeline on Kafka has them, or as --schema defines them. It exits
with 3 if a table would pause or stop, or if it cannot judge a statement, so it
can guard a release in CI. It reads the files that the script includes.`,
		Example: "  REDOLINE_SINK=postgres: redoline explain release.sql --schema tables.sql --owner HR",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := c.Flags().Bool("json", false, "print JSON")
	schemaPath := c.Flags().String("schema", "", "a script that defines the tables as they are before the release")
	owner := c.Flags().String("owner", "", "the user who runs the scripts, if the settings show more than one")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, args []string) error {
		run, err := s.dryRun(c.Context(), args[0], *schemaPath, *owner)
		if err != nil {
			return err
		}
		report, err := run.Explain(c.Context())
		if err != nil {
			return usage.Wrap(err)
		}
		return show(c.OutOrStdout(), *asJSON, report, report.String(), report.Smooth())
	})
	return c
}

func (s *settings) dryRun(ctx context.Context, path, schemaPath, owner string) (run explain.Run, err error) {
	if err := cmp.Or(s.loadRules(filter.Source), s.loadRules(filter.Sink)); err != nil {
		return run, err
	}
	run = explain.Run{Source: s.sourceConfig(nil), Sink: s.sinkConfig()}
	if err := run.ReadScript(path, owner); err != nil {
		return run, usage.Wrap(err)
	}
	run.Target, err = s.targetModel()
	if err != nil {
		return run, err
	}
	if schemaPath == "" && s.hasPipeline() {
		err = s.withPipeline(ctx, func(ctx context.Context) (err error) {
			run.History, err = s.cluster().History(ctx, s.Prefix)
			return err
		})
		return run, err
	}
	schemaPath = cmp.Or(schemaPath, s.ReplaySchema)
	if schemaPath != "" {
		err = usage.Wrap(run.ReadTables(schemaPath, owner))
	}
	return run, err
}
