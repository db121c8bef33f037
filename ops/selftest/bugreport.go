package selftest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

// A recorder is a Database whose log can be saved for a replay.
type recorder interface {
	// record returns a replay file of the tables that have a prefix, from an SCN before they were made.
	record(ctx context.Context, prefix string, from source.SCN, spillDir string) ([]byte, error)
}

// A bugReport is a folder with what the failed scenarios played, and what came of it.
type bugReport struct {
	dir     string
	heading string
	site    *site
	// replays says, for each scenario, how to replay it and what that shows.
	replays []string
}

func (r *run) saveFailure(ctx context.Context, result Result, p *player) error {
	if r.bugReport == nil {
		dir, err := os.MkdirTemp(r.Output, "redoline-selftest-")
		if err != nil {
			return fmt.Errorf("save the failure: %w; name another folder with --output", err)
		}
		r.bugReport = &bugReport{dir: dir, heading: r.Build + "\n" + r.site.describe(), site: r.site}
	}
	b := r.bugReport
	expected, err := json.MarshalIndent(p.expected, "", " ") // null if the scenario did not come to a comparison
	if err != nil {
		return err
	}
	events, err := r.events(ctx, p.prefix)
	if err != nil {
		events = []byte("The events cannot be read: " + b.mask(err.Error()))
	}
	err = errors.Join(
		b.write(result.Scenario+".sql", []byte(b.mask(p.script.String()))),
		b.write(result.Scenario+".expected.json", expected),
		b.write(result.Scenario+".events.jsonl", events))
	if database, records := r.Database.(recorder); err == nil && records && p.hasBegun() {
		err = r.saveReplay(ctx, database, result, p)
	}
	return err
}

// events returns what Kafka holds of the tables that have a prefix.
func (r *run) events(ctx context.Context, prefix string) ([]byte, error) {
	if r.capture == nil {
		return nil, nil
	}
	tables, err := r.capture.states(ctx, prefix)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	var options tail.Options
	for _, t := range tables {
		options.Tables = append(options.Tables, t.Name.String())
	}
	var lines bytes.Buffer
	err = tail.Write(ctx, r.capture.pipeline(), &lines, options)
	return []byte(r.bugReport.mask(lines.String())), err
}

func (r *run) saveReplay(ctx context.Context, database recorder, result Result, p *player) error {
	b := r.bugReport
	limited, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	redo, err := database.record(limited, p.prefix, p.from, r.dir)
	if err != nil {
		b.replays = append(b.replays, fmt.Sprintf("The redo of %s could not be saved: %v", result.Scenario, err))
		return ctx.Err()
	}
	name := result.Scenario + ".csv"
	if err := b.write(name, redo); err != nil {
		return err
	}
	finding := "gives the right rows, so the fault shows only on the running database"
	switch err := r.replay(ctx, filepath.Join(b.dir, name), p); {
	case p.expected == nil && err == nil:
		finding = "has what was played before the failure"
	case err != nil && err.Error() == result.Detail:
		finding = "reproduces the failure"
	case err != nil:
		finding = fmt.Sprintf("fails in another way (%v)", err)
	}
	b.replays = append(b.replays, fmt.Sprintf("A replay of %s %s:\n\n  REDOLINE_SOURCE=replay:%[1]s REDOLINE_SINK=sqlite:%[1]s.db "+
		"REDOLINE_DATA_DIR=%[1]s.data REDOLINE_ON_DROP_TABLE=drop redoline run", name, finding))
	return ctx.Err()
}

// replay takes a file through a pipeline of its own, and compares the result with what the scenario expects, if it came so far.
func (r *run) replay(ctx context.Context, path string, p *player) error {
	ctx, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	c, err := newCapture(ctx, r, func(dir string) (source.Reader, source.Scanner, error) {
		return &logminer.Replay{Path: path, SpillDir: dir, Log: r.Log}, nil, nil
	})
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.startSource(ctx); err != nil {
		return err
	}
	<-c.task.done
	if c.task.err != nil {
		return c.task.ended()
	}
	if _, err := c.apply(ctx, p.prefix); err != nil || p.expected == nil {
		return err
	}
	return p.compareCopy(ctx, c)
}

func (b *bugReport) write(name string, content []byte) error {
	return os.WriteFile(filepath.Join(b.dir, name), content, 0o600)
}

// mask takes the names of logins and hosts out of a text. It spares one that is also the schema's, or Redoline's own.
func (b *bugReport) mask(text string) string {
	for _, name := range b.site.private {
		if name != "" && !strings.EqualFold(name, b.site.schema) && !strings.EqualFold(name, "redoline") {
			text = regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`(\W|$)`).ReplaceAllString(text, "masked$1")
		}
	}
	return text
}

// finish writes the summary of the report, and tells of it.
func (b *bugReport) finish(out io.Writer, results []Result) error {
	var replays string
	for _, replay := range b.replays {
		replays += "\n" + replay + "\n"
	}
	fmt.Fprintf(out, "\nThe files for a bug report are in %s. They hold only the self-test's own rows.\n", terminal.ShellWord(b.dir))
	if replays != "" {
		fmt.Fprint(out, "Run a replay in that folder, in a shell without your other REDOLINE_ settings.\n", terminal.Printable(replays))
	}
	var lines string
	for _, result := range results {
		lines += result.String() + "\n"
	}
	return b.write("report.txt", []byte(b.heading+"\n\n"+b.mask(lines+replays)))
}
