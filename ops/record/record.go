// Package record is redoline record: it saves a range of Oracle's redo as files
// that a replay reads, and tells how to replay them.
//
// It changes nothing in the database or on Kafka.
package record

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/recording"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// A Config says what to record.
type Config struct {
	Source source.Options
	// From, To, Output and SchemaPath are the command's flags, as they were typed.
	From, To, Output, SchemaPath string
	// IncludeHidden allows a recording under rules that hide columns or rows.
	IncludeHidden bool
	// History returns the pipeline's last checkpoint and a history that covers it, or nothing if there is no pipeline.
	History func(context.Context) (*event.Checkpoint, []*event.DDL, error)

	// Out is told what was saved, and the command that replays it.
	Out io.Writer
	// Tables and RulesPath are the settings that this command repeats.
	Tables, RulesPath string
}

// Run saves the files, and then warns of whatever would stop a replay of them.
func Run(ctx context.Context, c Config) error {
	r, err := parseRange(c.From, c.To)
	if err != nil {
		return err
	}
	r.Rules = c.Source.Rules()
	if r.Rules.Hides() && !c.IncludeHidden {
		return errWouldExpose
	}
	live, err := openLogMiner(c.Source)
	if err != nil {
		return err
	}
	if c.Output == "" || c.Output == "-" {
		return usage.Errorf("-o must name a file, as the schema goes beside it")
	}
	files := recording.At(c.Output)
	if err := files.Vacant(); err != nil {
		return usage.Wrap(err)
	}
	if err := c.addDefinitions(ctx, r); err != nil {
		return err
	}
	if err := ping(ctx, live); err != nil {
		return err
	}
	replay, err := files.Save(ctx, live, r)
	if err != nil {
		return err
	}
	c.announce(r, replay)
	warnOfStops(ctx, c.Source.Task, replay)
	return nil
}

// The values cannot be taken out: a replay needs them, and they cannot be found in a record that Redoline does not understand.
var errWouldExpose = usage.Errorf("the source's rules hide columns or rows, and a recording would hold them; " +
	"record with rules that list only other tables, or add --include-hidden")

func parseRange(fromFlag, toFlag string) (*logminer.Recording, error) {
	from, ok := parseSCN(fromFlag)
	if strings.EqualFold(fromFlag, "earliest") {
		from = source.Earliest
	} else if !ok {
		return nil, usage.Errorf("--from is %q; it must be earliest, or an SCN in decimal digits", fromFlag)
	}
	to, ok := parseSCN(toFlag)
	if !ok {
		return nil, usage.Errorf("--to is %q; it must be an SCN in decimal digits", toFlag)
	}
	if to != 0 && from >= to {
		return nil, usage.Errorf("--from must be below --to")
	}
	return &logminer.Recording{From: from, To: to}, nil
}

// parseSCN returns 0 for a flag that was not given.
func parseSCN(flag string) (scn source.SCN, ok bool) {
	if flag == "" {
		return 0, true
	}
	n, err := strconv.ParseInt(flag, 10, 64)
	return source.SCN(n), err == nil && n > 0
}

var errNotLogMiner = usage.Errorf("redoline record reads through LogMiner, " +
	"so REDOLINE_SOURCE must be oracle://user:password@host:1521/service")

func openLogMiner(o source.Options) (*logminer.Live, error) {
	if !strings.HasPrefix(strings.ToLower(o.URL), "oracle:") {
		return nil, errNotLogMiner
	}
	db, err := source.Open(o)
	if err != nil {
		return nil, err
	}
	live, ok := db.Reader.(*logminer.Live)
	if !ok {
		return nil, errNotLogMiner
	}
	return live, nil
}

// addDefinitions gives a recording the user's script, or else the pipeline's history.
func (c Config) addDefinitions(ctx context.Context, r *logminer.Recording) (err error) {
	if c.SchemaPath == "" {
		r.Checkpoint, r.History, err = c.History(ctx)
		return err
	}
	var owner string
	if owners := c.Source.Tables().Owners(); len(owners) == 1 {
		owner = owners[0]
	}
	r.Tables, err = sqlscript.Tables(c.SchemaPath, owner)
	if err != nil {
		return usage.Errorf("--schema: %w", err)
	}
	return nil
}

// ping fails at once where a task would wait for the database.
func ping(ctx context.Context, live *logminer.Live) error {
	session, err := oracle.OpenSoon(ctx, live.Connector, "")
	if err != nil {
		return fmt.Errorf("%w; run redoline check", err)
	}
	session.Close()
	return nil
}

func (c Config) announce(r *logminer.Recording, replay *logminer.Replay) {
	fmt.Fprintf(c.Out, "Saved the commits after SCN %d and up to SCN %d in %s. Transactions: %d, records: %d.\n",
		r.From, r.To, replay.Path, r.Transactions, r.Rows)
	if replay.SchemaPath != "" {
		fmt.Fprintf(c.Out, "Saved the definitions at SCN %d in %s. Tables: %d.\n", r.From, replay.SchemaPath, len(r.Tables))
	}
	fmt.Fprint(c.Out, "\nWarning: the recording holds real data, of every column.\n"+
		"Only passwords in DDL are masked. Read it before you share it.\n\n"+
		"To replay it, in a shell without your other REDOLINE_ settings:\n\n ")
	for _, setting := range []struct{ name, value string }{
		{"REDOLINE_SOURCE", "replay:" + replay.Path},
		{"REDOLINE_REPLAY_SCHEMA", replay.SchemaPath},
		{"REDOLINE_TABLES", c.Tables},
		{"REDOLINE_SOURCE_RULES", c.RulesPath},
		{"REDOLINE_SINK", "sqlite:" + replay.Path + ".db"},
		{"REDOLINE_DATA_DIR", replay.Path + ".data"},
	} {
		if setting.value != "" {
			fmt.Fprintf(c.Out, " %s=%s", setting.name, terminal.ShellWord(setting.value))
		}
	}
	fmt.Fprintln(c.Out, " redoline run")
}

func warnOfStops(ctx context.Context, task source.Config, replay *logminer.Replay) {
	stops, err := recording.Rehearse(ctx, task, *replay)
	for _, stop := range stops {
		task.Log.Warn("in a replay, " + stop)
	}
	if err != nil && ctx.Err() == nil {
		task.Log.Warn("a replay will fail: " + err.Error())
	}
}
