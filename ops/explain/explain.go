// Package explain is the dry run of a release script. It runs the source's and
// the sink's own code on the statements, and changes nothing anywhere.
package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// A Run is a script, and the pipeline that it would meet.
type Run struct {
	File   string
	Script []sqlscript.Statement
	// The tables are first as the History leaves them, or as Tables has them.
	History []*event.DDL
	Tables  []*schema.Table

	Source source.Config
	Sink   sink.Config
	Target sink.Model
}

// A Result is what would become of a statement.
type Result string

// The results.
const (
	Applied   Result = "applied"
	NoChange  Result = "no change" // it passes, but the target has nothing to do
	Filtered  Result = "filtered"
	NotDDL    Result = "not DDL"
	Pauses    Result = "pauses"
	Stops     Result = "stops"
	Undecided Result = "unknown" // the script and the definitions do not tell
)

// A Step is the explanation of one statement.
type Step struct {
	// File is set if it is in a file that the script includes.
	File      string `json:"file,omitempty"`
	Line      int    `json:"line"`
	Statement string `json:"statement"`
	Result    Result `json:"result"`

	Source *filter.Verdict `json:"source,omitempty"`
	Sink   *filter.Verdict `json:"sink,omitempty"`
	// Mapped is the text after the rules, if they change it.
	Mapped string `json:"mapped,omitempty"`
	// Avro lists the changes to the schemas, and Runs the target's statements.
	Avro []string `json:"avro,omitempty"`
	Runs []string `json:"runs,omitempty"`

	Pause string   `json:"pause,omitempty"`
	Stop  string   `json:"stop,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// A Report explains a script.
type Report struct {
	File string `json:"file"`
	// Waiting tells of the tables that the rules hold back even before the script.
	Waiting []string `json:"waiting,omitempty"`
	Steps   []Step   `json:"statements"`
}

// Smooth reports whether every statement is known to go through without an operator.
func (r Report) Smooth() bool { return r.Waiting == nil && !slices.ContainsFunc(r.Steps, Step.rough) }

func (s Step) rough() bool { return s.Result == Pauses || s.Result == Stops || s.Result == Undecided }

// Explain rehearses the script. A statement's SCN is its number in the script.
func (r Run) Explain(ctx context.Context) (Report, error) {
	report := Report{File: r.File, Steps: make([]Step, len(r.Script))}
	if len(r.Script) == 0 {
		return report, fmt.Errorf("%s has no statements; name a SQL script", r.File)
	}
	r.Source.Log = slog.New(slog.DiscardHandler)
	reader := &reader{Run: r, captured: r.Source.Rules.With(r.Source.Tables).Tables(), steps: report.Steps}
	rehearsal, err := source.Rehearse(ctx, r.Source, r.History, reader)
	if err != nil {
		return report, err
	}
	events := slices.Concat(r.History, rehearsal.Events)
	outcomes, err := sink.Rehearse(ctx, r.Sink, r.Target, events)
	if err != nil {
		return report, err
	}
	for scn, verdict := range rehearsal.Verdicts {
		step := &report.Steps[scn-1]
		step.Source, step.Result = &verdict, Filtered
		if verdict.Pass {
			step.Result = NoChange
		}
	}
	last := map[int64]*event.DDL{}
	for i, e := range events {
		if i >= len(r.History) && e.Statement != "" {
			report.Steps[e.SCN-1].add(e, last[e.TableID], outcomes[i])
		}
		last[e.TableID] = e
	}
	for i, e := range rehearsal.Events {
		switch pause := outcomes[len(r.History)+i].Pause; {
		case e.Statement != "":
		case e.StopCause == event.CauseUndecided && e.Snapshot == nil && e.After != nil:
			report.Waiting = append(report.Waiting, position.ReplaceAllString(e.Stopped, ""))
		case pause != nil && e.Kind == event.Defined:
			report.Waiting = append(report.Waiting, e.Name.String()+" pauses: "+position.ReplaceAllString(pause.Reason, ""))
		}
	}
	return report, nil
}

// A reader is a source.Reader of the script. It fills in the steps that need no rehearsal.
type reader struct {
	Run
	captured filter.Tables
	steps    []Step
}

var notDDL = strings.Fields("SELECT WITH INSERT UPDATE DELETE MERGE CALL EXPLAIN LOCK COMMIT ROLLBACK SAVEPOINT SET BEGIN")

func (r *reader) Read(_ context.Context, _ json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	commit := func(changes ...source.Change) error {
		return publish(source.Transaction{Changes: func(yield func(source.Change, error) bool) {
			for _, c := range changes {
				if !yield(c, nil) {
					return
				}
			}
		}})
	}
	var found []source.Change
	for _, t := range r.Tables {
		if r.captured.Match(t.Name) {
			found = append(found, source.Change{Found: &source.Found{Table: t}})
		}
	}
	if err := commit(found...); err != nil {
		return err
	}
	for i, piece := range r.Script {
		s, err := ddl.Parse(piece.Text, piece.Owner)
		step := &r.steps[i]
		*step = Step{Line: piece.Line, Statement: s.Text, Result: NotDDL}
		if piece.File != r.File {
			step.File = piece.File
		}
		changesTable := s.ObjectType == "TABLE" && s.Operation != "CREATE" && s.Operation != "RENAME" && s.Effect != ddl.Restore
		switch {
		case piece.Opaque != "":
			step.Result, step.Notes = Undecided, []string{piece.Opaque}
		case piece.Command != "":
		case errors.Is(err, ddl.ErrUnclear) && s.ObjectType != "TABLE":
			step.Result, step.Notes = Undecided, []string{err.Error()}
		case s.Operation == "" || err != nil && s.Name.Table == "":
			return fmt.Errorf("%s, line %d: %w", piece.File, piece.Line, err)
		case slices.Contains(notDDL, s.Operation):
		case !utf8.ValidString(piece.Text):
			return fmt.Errorf("%s, line %d: %w", piece.File, piece.Line, sqlscript.ErrNotUTF8)
		case s.Name.Owner == "" && (s.ObjectType == "TABLE" || s.Base.Table != ""):
			return fmt.Errorf("%s, line %d: %s has no owner; give --owner, or begin the script with ALTER SESSION SET CURRENT_SCHEMA = OWNER",
				piece.File, piece.Line, s.Name.Table)
		case changesTable && r.captured.Match(s.Name) && tables.Named(s.Name) == nil:
			step.Result, step.Notes = Undecided, []string{fmt.Sprintf("there is no definition of %s; give --schema a script that has its CREATE TABLE", s.Name)}
		case err == nil && r.captured.Match(s.Name) && step.doubt(s, tables.Named(s.Name)):
		default:
			name := schema.Name{Owner: cmp.Or(piece.Owner, s.Name.Owner), Table: s.Name.Table}
			if err := commit(source.Change{SCN: source.SCN(i + 1), DDL: &source.DDL{Text: piece.Text, Name: name}}); err != nil {
				return err
			}
		}
	}
	return nil
}
