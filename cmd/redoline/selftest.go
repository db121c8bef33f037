package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/ops/selftest"
)

func selftestCommand(open func(selftest.Place) (selftest.Database, error)) *cobra.Command {
	c := &cobra.Command{
		Use:   "selftest --schema NAME",
		Short: "Prove Redoline on your own database, in an empty schema",
		Long: `Play types, large values, transactions and DDL in an empty scratch schema of
REDOLINE_SOURCE, capture them, and compare the copy with the tables. It removes
what it has made. Kafka's and the sink's settings do not apply.

REDOLINE_SELFTEST_LOGIN is the URL of a login that may write in that schema, if
the source's may not. docs/selftest.md has the grants.

It exits with 1 if a scenario has failed, and then saves files for a bug report.
It exits with 2 if the schema is not empty, or a grant is lacking.`,
		Example: "  REDOLINE_SELFTEST_LOGIN='oracle://scratch:secret@db:1521/FREEPDB1' redoline selftest --schema SCRATCH",
		Args:    cobra.NoArgs,
	}
	var config selftest.Config
	schema := c.Flags().String("schema", "", "the scratch schema, which must be empty")
	c.Flags().StringSliceVar(&config.Only, "only", nil, "the scenarios to play, with commas between them (default all)")
	c.Flags().StringVarP(&config.Output, "output", "o", ".", "where to make the folder for a bug report")
	c.Flags().DurationVar(&config.Patience, "timeout", time.Minute, "the most time for the source to catch up")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, _ []string) (err error) {
		if *schema == "" {
			return usage.Errorf("--schema must name an empty schema to play in; docs/selftest.md shows how to make one")
		}
		if config.Patience <= 0 {
			return usage.Errorf("--timeout must be a time such as 30s or 5m")
		}
		if info, err := os.Stat(config.Output); err != nil || !info.IsDir() {
			return usage.Errorf("--output must name a folder that exists")
		}
		config.Database, err = open(selftest.Place{Source: s.Source, Writer: s.SelftestLogin, Schema: *schema})
		if err != nil {
			return err
		}
		if err := s.loadRules(filter.Source); err != nil {
			return err
		}
		config.Build = thisBuild().String()
		config.Captured = s.sourceRules().Tables()
		config.Out = c.OutOrStdout()
		if s.LogLevel == slog.LevelDebug {
			config.Log = s.log
		}
		// A closed terminal or pipe must not end the process before it has cleaned up. SIGPIPE also comes from sockets.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(c.Context(), syscall.SIGHUP)
		defer stop()
		_, err = selftest.Run(ctx, config)
		return err
	})
	return c
}
