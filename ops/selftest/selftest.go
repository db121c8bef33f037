// Package selftest proves Redoline on a user's own database. It plays scenarios
// in an empty schema, captures them with the real reader into SQLite, and
// compares that copy with the tables.
//
// It writes and captures only tables that it has made, and removes them however
// it ends. What it expects comes from plain queries and from the scenarios' own
// text, and never from the code under test.
package selftest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A Config says where to play, and what.
type Config struct {
	Database Database
	// Captured, if it lists any, is the tables of the user's own pipeline, which must not take the scenarios' too.
	Captured filter.Tables
	// Only names the scenarios to play. Empty means all.
	Only []string
	// Patience bounds each wait for the source. Zero means a minute.
	Patience time.Duration
	// Output is where the folder for a bug report is made, if a scenario fails.
	Output string
	// Build names this binary in that report.
	Build string

	// Out gets a line for each scenario, and a summary.
	Out io.Writer
	// Log is the tasks'. Nil discards.
	Log *slog.Logger
}

// ErrRefused is wrapped by the error of a run that has played nothing, as the
// schema, the logins or the database are not ready for it.
var ErrRefused = errors.New("the self-test cannot start")

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Run plays the scenarios, and returns what became of each. It fails unless
// none has failed, one has passed, and all that it made has been removed.
func Run(ctx context.Context, c Config) ([]Result, error) {
	c.Patience = cmp.Or(c.Patience, time.Minute)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	scenarios, err := choose(c.Database.scenarios(), c.Only)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "redoline-selftest-")
	if err != nil {
		return nil, err
	}
	r := &run{Config: c, prefix: "RL_" + rand.Text()[:6] + "_", dir: dir, began: time.Now()}
	err = r.playAll(ctx, scenarios)
	if ctx.Err() != nil {
		err = errors.New("the self-test was interrupted")
	}
	err = errors.Join(err, r.cleanUp(context.WithoutCancel(ctx)))
	if len(r.results) > 0 {
		err = errors.Join(err, r.summarize())
	}
	return r.results, cmp.Or(err, verdict(r.results))
}

func choose(all []scenario, only []string) ([]scenario, error) {
	var names []string
	for _, s := range all {
		names = append(names, s.name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, refusef("there is no scenario %q; this database has %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(all, func(s scenario) bool { return len(only) > 0 && !slices.Contains(only, s.name) }), nil
}

// A run is the state of one Run.
type run struct {
	Config
	// prefix begins the name of all that the run makes, so that it removes nothing else.
	prefix string
	dir    string
	began  time.Time

	// site is nil until the database has been found ready.
	site *site
	// capture is nil before the first scenario, and after one that has failed.
	capture *capture
	stalls  int

	results []Result
	// bugReport is nil until a scenario fails.
	bugReport *bugReport
}

// maxStalls ends a run whose source cannot start or keep up, as every scenario would wait and fail alike.
const maxStalls = 2

func (r *run) playAll(ctx context.Context, scenarios []scenario) (err error) {
	r.site, err = r.Database.inspect(ctx, r.prefix)
	if err != nil {
		return err
	}
	if r.Captured.Listed() && r.Captured.Match(schema.Name{Owner: r.site.schema, Table: r.site.fold(r.prefix + "01_T")}) {
		return refusef("REDOLINE_TABLES or the source's rules take in the schema %s, so a running pipeline would replicate the scenarios; "+
			"name a schema that they leave out, or unset them if no pipeline runs", r.site.schema)
	}
	fmt.Fprintf(r.Out, "%s\nPlaying in the schema %s, in tables whose names begin with %s.\n\n",
		r.site.describe(), r.site.schema, r.site.fold(r.prefix))
	if err := r.Database.setUp(ctx); err != nil {
		return err
	}
	for i, s := range scenarios {
		if r.stalls == maxStalls {
			const why = "it was not played, as the source does not start, or does not keep up"
			r.note(Result{Scenario: s.name, Outcome: Skipped, Detail: why})
			continue
		}
		prefix := fmt.Sprintf("%s%02d_", r.prefix, i+1)
		if err := r.play(ctx, s, prefix); err != nil {
			return err
		}
		if err := r.Database.dropTables(ctx, prefix); err != nil {
			return err
		}
	}
	return nil
}

// play notes a scenario's result. Its error ends the run.
func (r *run) play(ctx context.Context, s scenario, prefix string) error {
	p := newPlayer(ctx, r, prefix)
	p.begin()
	s.play(p)
	p.compare()
	p.closeSessions()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	result := p.result(s.name)
	r.note(result)
	if !p.hasBegun() || errors.Is(p.failure(), errStalled) {
		r.stalls++
	}
	if result.Outcome == Failed {
		if err := r.saveFailure(ctx, result, p); err != nil {
			return err
		}
	}
	if result.Outcome == Failed || r.capture != nil && !r.capture.isRunning() {
		return r.closeCapture()
	}
	return nil
}

func (r *run) openCapture(ctx context.Context) (err error) {
	r.capture, err = newCapture(ctx, r, func(dir string) (source.Reader, source.Scanner, error) {
		return r.Database.open(r.site.tables(r.prefix+scenarioTables), dir, r.Log)
	})
	return err
}

func (r *run) closeCapture() error {
	if r.capture == nil {
		return nil
	}
	defer func() { r.capture = nil }()
	return r.capture.close()
}

func (r *run) cleanUp(ctx context.Context) error {
	defer r.Database.close()
	err := errors.Join(r.closeCapture(), os.RemoveAll(r.dir))
	if r.site == nil {
		return err
	}
	left := errors.Join(r.Database.tearDown(ctx), r.Database.dropTables(ctx, r.prefix))
	if left != nil {
		err = errors.Join(err, fmt.Errorf("not all that the self-test made could be removed: %w; "+
			"drop whatever has a name that begins with %s", left, r.site.fold(r.prefix)))
	}
	return err
}
