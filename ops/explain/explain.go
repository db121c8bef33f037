// Package explain is the dry run of a release script. It runs the source's and
// the sink's own code on the statements, and changes nothing anywhere.
package explain

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/schemahistory"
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
		step.Source = &verdict
		step.Result = Filtered
		if verdict.Pass {
			step.Result = NoChange
		}
	}
	var history schemahistory.Tables
	for i, e := range events {
		previous := history.Add(e)
		switch {
		case i < len(r.History):
		case e.Statement != "":
			report.Steps[e.SCN-1].add(e, previous, outcomes[i])
		default:
			report.noteWaiting(e, outcomes[i].Pause)
		}
	}
	return report, nil
}

// noteWaiting adds the table of an event that no statement caused, if the rules of either side hold it back.
func (r *Report) noteWaiting(e *event.DDL, pause *event.Pause) {
	switch {
	case e.StopCause == event.CauseUndecided && e.Snapshot == nil && e.After != nil:
		r.Waiting = append(r.Waiting, withoutPosition(e.Stopped))
	case pause != nil && e.Kind == event.Defined:
		r.Waiting = append(r.Waiting, e.Name.String()+" pauses: "+withoutPosition(pause.Reason))
	}
}
