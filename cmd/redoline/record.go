package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/recording"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

func recordCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "record",
		Short: "Save a range of Oracle's redo as files to replay",
		Long: `Save the captured tables' transactions that committed after --from and up to --to,
as a CSV that replay: reads, and beside it a script of the tables' definitions.

The definitions are those from before the range: from the prefix's history on
Kafka, or from the catalog for a table that no DDL has changed since.
The files hold real data. It changes nothing in the database or on Kafka.`,
		Example: "  redoline record --from 2841000 --to 2849500 -o orders.csv",
		Args:    cobra.NoArgs,
	}
	from := c.Flags().String("from", "", "an SCN, or earliest (default: the last two redo logs)")
	to := c.Flags().String("to", "", "an SCN (default: the present)")
	output := c.Flags().StringP("output", "o", "redo.csv", "the file to write")
	schemaPath := c.Flags().String("schema", "", "a script that defines the tables as they were at --from")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, _ []string) error {
		r, err := parseRange(*from, *to)
		if err != nil {
			return err
		}
		live, err := s.recorder()
		if err != nil {
			return err
		}
		files := recording.At(*output)
		if *output == "" || *output == "-" {
			return usagef("-o must name a file, as the schema goes beside it")
		} else if err := files.Vacant(); err != nil {
			return usageError{err}
		}
		r.Rules = s.rules[filter.Source].With(s.listed)
		if err := s.definitionsFor(c.Context(), r, *schemaPath); err != nil {
			return err
		}
		if err := reachOracle(c.Context(), live); err != nil {
			return err
		}
		replay, err := files.Save(c.Context(), live, r)
		if err != nil {
			return err
		}
		s.announceRecording(c.OutOrStdout(), r, replay)
		stops, err := recording.Rehearse(c.Context(), s.sourceConfig(), *replay)
		for _, stop := range stops {
			s.log.Warn("in a replay, " + stop)
		}
		if err != nil && c.Context().Err() == nil {
			s.log.Warn("a replay will fail: " + err.Error())
		}
		return nil
	})
	return c
}

func parseRange(from, to string) (*logminer.Recording, error) {
	scn := func(text string) (source.SCN, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return source.SCN(n), text == "" || err == nil && n > 0
	}
	var r logminer.Recording
	var ok bool
	r.From, ok = scn(from)
	if strings.EqualFold(from, "earliest") {
		r.From = logminer.Earliest
	} else if !ok {
		return nil, usagef("--from is %q; it must be earliest, or an SCN in decimal digits", from)
	}
	r.To, ok = scn(to)
	if !ok {
		return nil, usagef("--to is %q; it must be an SCN in decimal digits", to)
	}
	if r.To != 0 && r.From >= r.To {
		return nil, usagef("--from must be below --to")
	}
	return &r, nil
}

func (s *settings) recorder() (*logminer.Live, error) {
	if !strings.HasPrefix(strings.ToLower(s.Source), "oracle:") {
		return nil, usagef("redoline record reads through LogMiner, so REDOLINE_SOURCE must be oracle://user:password@host:1521/service")
	}
	reader, err := s.reader()
	live, _ := reader.(*logminer.Live)
	return live, err
}

// reachOracle fails at once where a task would wait for the database.
func reachOracle(ctx context.Context, live *logminer.Live) error {
	session, err := oracle.OpenSoon(ctx, live.Connector, "")
	if err != nil {
		return fmt.Errorf("%w; run redoline check", err)
	}
	session.Close()
	return nil
}

// definitionsFor gives a recording the user's script, or else the prefix's history if there is one.
func (s *settings) definitionsFor(ctx context.Context, r *logminer.Recording, schemaPath string) (err error) {
	if schemaPath != "" {
		var owner string
		if owners := s.captured().Owners(); len(owners) == 1 {
			owner = owners[0]
		}
		r.Tables, err = sqlscript.Tables(schemaPath, owner)
		if err != nil {
			return usagef("--schema: %w", err)
		}
		return nil
	}
	if len(s.Brokers) == 0 && !embedded.Exists(s.DataDir) {
		return nil
	}
	s.quieten()
	return s.withServers(ctx, false, func(ctx context.Context) (err error) {
		cluster := s.cluster()
		if err = cluster.Ping(ctx); err == nil {
			r.Checkpoint, err = cluster.LastCheckpoint(ctx, s.Prefix) // first, so that the history covers it
		}
		if err == nil {
			r.History, err = cluster.History(ctx, s.Prefix)
		}
		return err
	})
}

func (s *settings) announceRecording(out io.Writer, r *logminer.Recording, replay *logminer.Replay) {
	fmt.Fprintf(out, "Saved the commits after SCN %d and up to SCN %d in %s. Transactions: %d, records: %d.\n", r.From, r.To, replay.Path, r.Transactions, r.Rows)
	if replay.SchemaPath != "" {
		fmt.Fprintf(out, "Saved the definitions at SCN %d in %s. Tables: %d.\n", r.From, replay.SchemaPath, len(r.Tables))
	}
	fmt.Fprint(out, "\nWarning: the recording holds real data, even of columns that the rules leave out.\n"+
		"Only passwords in DDL are masked. Read it before you share it.\n\nTo replay it, in a shell without your other REDOLINE_ settings:\n\n ")
	for _, setting := range [][2]string{
		{"SOURCE", "replay:" + replay.Path}, {"REPLAY_SCHEMA", replay.SchemaPath}, {"TABLES", s.Tables}, {"SOURCE_RULES", s.SourceRules},
		{"SINK", "sqlite:" + replay.Path + ".db"}, {"DATA_DIR", replay.Path + ".data"},
	} {
		if setting[1] != "" {
			fmt.Fprintf(out, " %s%s=%s", envPrefix, setting[0], terminal.ShellWord(setting[1]))
		}
	}
	fmt.Fprintln(out, " redoline run")
}
