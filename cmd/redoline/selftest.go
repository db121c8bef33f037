package main

import (
	"cmp"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/ops/selftest"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/xstream"
)

func selftestCommand() *cobra.Command {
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
			return usagef("--schema must name an empty schema to play in; docs/selftest.md shows how to make one")
		}
		if config.Patience <= 0 {
			return usagef("--timeout must be a time such as 30s or 5m")
		}
		if info, err := os.Stat(config.Output); err != nil || !info.IsDir() {
			return usagef("--output must name a folder that exists")
		}
		config.Database, err = s.selftestDatabase(*schema)
		if err != nil {
			return err
		}
		if err := s.loadRules(filter.Source); err != nil {
			return err
		}
		info, _ := debug.ReadBuildInfo()
		config.Build = describeBuild(version, cmp.Or(info, &debug.BuildInfo{})).String()
		config.Captured = s.captured()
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

// selftestDatabases go by the scheme of REDOLINE_SOURCE.
var selftestDatabases = map[string]func(s *settings, schema string) (selftest.Database, error){
	"oracle": selftestLogMiner, "oracle+xstream": selftestXStream, "postgres": selftestPostgres, "postgresql": selftestPostgres,
}

func (s *settings) selftestDatabase(schema string) (selftest.Database, error) {
	scheme, _, _ := strings.Cut(s.Source, ":")
	open := selftestDatabases[strings.ToLower(scheme)]
	if open == nil {
		return nil, usagef("redoline selftest needs REDOLINE_SOURCE to be oracle://user:password@host:1521/service, oracle+xstream://… or postgres://…")
	}
	return open(s, schema)
}

func selftestPostgres(s *settings, schema string) (selftest.Database, error) { //nolint:unparam // the map's type
	_, rest, _ := strings.Cut(s.Source, ":")
	return &selftest.Postgres{Source: "postgres:" + rest, Writer: s.SelftestLogin, Schema: schema}, nil
}

func selftestLogMiner(s *settings, schema string) (selftest.Database, error) {
	address, err := oracle.ParseAddress(s.Source, "oracle")
	if err != nil {
		return nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	return s.selftestOracle(&selftest.Oracle{Source: address.Connector(), PDB: address.PDB, Schema: schema})
}

func selftestXStream(s *settings, schema string) (selftest.Database, error) {
	open := func(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, error) {
		return xstream.New(xstream.Config{URL: s.Source, Tables: tables, SpillDir: spillDir, Log: log})
	}
	reader, err := xstream.New(xstream.Config{URL: s.Source})
	if err != nil {
		return nil, usagef("REDOLINE_SOURCE: %w", err)
	}
	db := &selftest.Oracle{Schema: schema, XStream: &selftest.XStream{Server: reader.Server(), Open: open}}
	db.Source, db.PDB = reader.Database()
	return s.selftestOracle(db)
}

// selftestOracle adds what both readers have in common.
func (s *settings) selftestOracle(db *selftest.Oracle) (selftest.Database, error) {
	u, _ := url.Parse(s.Source) // as the reader has
	db.User = strings.ToUpper(u.User.Username())
	db.Hosts = []string{u.Hostname()}
	if s.SelftestLogin == "" {
		return db, nil
	}
	connector, pdb, err := oracle.Connector(s.SelftestLogin)
	if err != nil {
		return nil, usagef("REDOLINE_SELFTEST_LOGIN: %w", err)
	}
	u, _ = url.Parse(s.SelftestLogin)
	db.Hosts = append(db.Hosts, u.Hostname())
	db.Writer = oracle.InContainer(connector, pdb)
	return db, nil
}
