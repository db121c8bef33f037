package explain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// position matches where a message gives the SCN, which means nothing here.
var position = regexp.MustCompile(`^at SCN \d+, | at SCN \d+`)

// doubt reports whether the statement's effect on a captured table cannot be
// known here, where a running source would have the catalog or never meet it.
func (s *Step) doubt(statement ddl.Statement, before *schema.Table) bool {
	if (statement.Effect != ddl.Create || before != nil) && (statement.Effect != ddl.Alter || before == nil) {
		return false
	}
	switch _, err := statement.Apply(before); {
	case err == nil:
		return false
	case errors.Is(err, ddl.ErrUnclear):
		s.Notes = []string{err.Error() + ". The source will read the catalog, and takes a snapshot if the table has rows or has changed again by then"}
	default:
		s.Notes = []string{err.Error() + ". Oracle will refuse this, unless the table differs from its definition here"}
	}
	s.Result = Undecided
	return true
}

// add takes in one of the statement's events. last is the table's event before it.
func (s *Step) add(e, last *event.DDL, o sink.Outcome) {
	if !e.Excluded && e.Stopped == "" {
		s.Sink = &o.Verdict
		if mapped, _ := ddl.Parse(o.Verdict.Text, ""); mapped.Text != s.Statement && o.Verdict.Pass {
			s.Mapped = mapped.Text
		}
	}
	s.Avro, s.Runs = append(s.Avro, avroChanges(last, e)...), append(s.Runs, o.Plan...)
	passes := !e.Excluded && o.Verdict.Pass
	if !passes && len(s.Avro) > 0 && o.Replicated && e.Before != nil {
		s.Notes = append(s.Notes, "the rows take the new shape all the same, and the sink ignores the change")
	}
	if !passes && o.Replicated && e.Kind == event.Created {
		s.Notes = append(s.Notes, "the table is created all the same, as its rows are replicated; TABLEEXCLUDE or MAPEXCLUDE leaves it out")
	}
	if e.After != nil && e.Stopped == "" && !o.Replicated {
		s.Notes = append(s.Notes, "this sink does not replicate the rows of "+e.Name.String())
	}
	if slices.ContainsFunc(o.Plan, hazard.MatchString) && o.Replicated {
		s.Notes = append(s.Notes, "triggers, foreign keys and unique indexes act on replicated rows too, which arrive at each partition's own pace")
	}
	if o.Pause != nil {
		s.Pause = position.ReplaceAllString(o.Pause.Reason, "")
	}
	if e.Snapshot != nil && e.Snapshot.ID == 0 || e.BeginsSnapshot() {
		s.Notes = append(s.Notes, "the source will take a snapshot of "+e.Name.String()+", as "+e.Snapshot.Reason)
	} else if e.Stopped != "" && (last == nil || last.Stopped == "") {
		s.Stop = position.ReplaceAllString(e.Stopped, "")
	} else if e.Stopped != "" {
		s.Notes = append(s.Notes, e.Name.String()+" is stopped already")
	}
	switch {
	case s.Stop != "":
		s.Result = Stops
	case s.Pause != "":
		s.Result = Pauses
	case e.Stopped != "" && e.Snapshot != nil: // only the catalog will tell
		s.Result = Undecided
	case len(s.Runs) > 0:
		s.Result = Applied
	case !passes:
		s.Result = Filtered
	}
}

var hazard = regexp.MustCompile(`(?i)\bCREATE\s+(OR\s+REPLACE\s+)?(\w+\s+)?(TRIGGER|UNIQUE\s+INDEX)\b|\bREFERENCES\s`)

// avroChanges says how an event's schemas differ from those of the last.
func avroChanges(last, e *event.DDL) (lines []string) {
	now, was := e.Encoding, &event.Encoding{}
	if last != nil && last.Encoding != nil {
		was = last.Encoding
	}
	spell := func(fields []event.Field) string {
		var all []string
		for _, f := range fields {
			all = append(all, f.Name+" "+f.Type())
		}
		return strings.Join(all, ", ")
	}
	find := func(fields []event.Field, f event.Field) int {
		return slices.IndexFunc(fields, func(other event.Field) bool { return other.Name == f.Name })
	}
	switch {
	case now == nil:
		return nil
	case now.Topic != was.Topic:
		lines, was = []string{"topic " + now.Topic + ": " + spell(now.Value)}, &event.Encoding{Value: now.Value}
	}
	for _, f := range now.Value {
		switch i := find(was.Value, f); {
		case i < 0:
			lines = append(lines, fmt.Sprintf("+ %s %s", f.Name, f.Type()))
		case f.Superseded && !was.Value[i].Superseded:
			lines = append(lines, fmt.Sprintf("= %s %s stays, and is filled whenever the value fits", f.Name, f.Type()))
		case f.Type() != was.Value[i].Type():
			lines = append(lines, fmt.Sprintf("~ %s from %s to %s", f.Name, was.Value[i].Type(), f.Type()))
		}
	}
	for _, f := range was.Value {
		if find(now.Value, f) < 0 {
			lines = append(lines, fmt.Sprintf("- %s %s", f.Name, f.Type()))
		}
	}
	if key := spell(now.Key); key != spell(was.Key) && key != "" {
		lines = append(lines, "key: "+key)
	} else if key != spell(was.Key) {
		lines = append(lines, "key: none, so one partition")
	}
	return lines
}
