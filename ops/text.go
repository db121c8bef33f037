package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/terminal"
)

// A Style says how a status is written.
type Style struct {
	// Bars draws the progress of long jobs.
	Bars bool
	// Decisions is how many of the latest to list.
	Decisions int
	// TroubleFirst is for a screen that cuts a long text off. One that scrolls shows the end.
	TroubleFirst bool
}

// String returns the status as plain text.
func (s *Status) String() string { return s.Text(Style{}) }

// Text returns the status as a terminal shows it.
func (s *Status) Text(style Style) string {
	var b strings.Builder
	for _, o := range s.Outages {
		b.WriteString(terminal.Printable(fmt.Sprintf("Outage since %s, in the %s on %s, which keeps trying: %s\n", o.Since.Format(time.RFC3339), o.Task, o.Host, o.Error)))
	}
	if s.Checkpointed.IsZero() {
		return b.String() + fmt.Sprintf("No source has published under the prefix %s yet.\n", s.Prefix)
	}
	age := max(0, s.Time.Sub(s.Checkpointed)).Round(time.Second)
	if s.Health != nil && s.Health.Facts[kafka.CopyOf] != "" {
		fmt.Fprintf(&b, "Copy %s: at SCN %d, last written %s ago. Snapshots, rewinds and its own lag are a matter of the original topics.\n", s.Prefix, s.SCN, age)
	} else {
		fmt.Fprintf(&b, "Source %s: %s, at SCN %d, checkpointed %s ago.\n", s.Prefix, running(s.SourceTasks), s.SCN, age)
	}
	for _, note := range slices.Concat(s.sourceNotes(style.Bars), s.sinkNotes(), s.Unreadable.Notes()) {
		b.WriteString(terminal.Printable(note) + "\n")
	}
	var troubles []string
	for _, t := range s.Tables {
		troubles = append(troubles, t.Trouble())
	}
	parts := []string{s.tablesText(style.Bars), decisionsText(s.Decisions, style.Decisions)}
	if style.TroubleFirst {
		parts = append(troubles, parts...)
	} else {
		parts = append(parts, troubles...)
	}
	for _, part := range parts {
		if part != "" {
			b.WriteString("\n" + part)
		}
	}
	return b.String()
}

func running(tasks int) string {
	switch tasks {
	case 0:
		return "no task runs"
	case 1:
		return "1 task"
	}
	return fmt.Sprintf("%d tasks", tasks)
}

func (s *Status) sinkNotes() []string {
	lines := []string{fmt.Sprintf("Sink %s: %s.", s.Sink, running(s.SinkTasks))}
	if !s.SinkSeen {
		lines[0] = fmt.Sprintf("Sink %s: it has applied nothing, and no task runs.", s.Sink)
	}
	if len(s.OtherSinks) > 0 {
		lines[0] += fmt.Sprintf(" Others, for REDOLINE_SINK_NAME: %s.", strings.Join(s.OtherSinks, ", "))
	}
	if s.DeadLetters > 0 {
		lines = append(lines, fmt.Sprintf("Dead letters so far: %d. redoline dead-letters lists those that still wait.", s.DeadLetters))
	}
	return lines
}

// oneLine keeps a user's text within its cell.
func oneLine(text string) string {
	return strings.Join(strings.Fields(terminal.Printable(text)), " ")
}

// grid aligns rows whose cells are set apart by tabs.
func grid(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, row)
	}
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}

func (s *Status) tablesText(bars bool) string {
	rows := []string{"TABLE\tSTATE\tVERSION\tBEHIND\tLAG"}
	rated := slices.ContainsFunc(s.Tables, func(t Table) bool { return t.Rate != nil })
	if rated {
		rows[0] += "\tRECORDS/S"
	}
	audited := slices.ContainsFunc(s.Tables, func(t Table) bool { return t.Suspect != nil || !t.Verified.IsZero() })
	if audited {
		rows[0] += "\tVERIFIED"
	}
	for _, t := range s.Tables {
		lag := time.Duration(t.LagSeconds * float64(time.Second)).Round(time.Second)
		name := strings.ReplaceAll(terminal.Printable(t.Name.String()), "\n", " ")
		row := fmt.Sprintf("%s\t%s\t%d\t%d\t%s", name, t.State, t.Version, t.Behind, lag)
		if rated {
			row += fmt.Sprintf("\t%.0f", *cmp.Or(t.Rate, new(0.0)))
		}
		if audited {
			row += "\t" + t.verifiedText(s.Time)
		}
		if t.Snapshot != nil {
			row += "\tsnapshot: " + t.Snapshot.progress(bars)
		}
		rows = append(rows, row)
	}
	return grid(rows)
}

func decisionsText(all []Decision, most int) string {
	if len(all) == 0 || most <= 0 {
		return ""
	}
	rows, earlier := []string{"DECIDED\tBY\tOUTCOME\tWHAT"}, max(0, len(all)-most)
	for _, d := range all[earlier:] {
		what, outcome := string(d.Action), "asked"
		for _, name := range d.Tables[:min(3, len(d.Tables))] {
			what += " " + name.String()
		}
		if len(d.Tables) > 3 {
			what += fmt.Sprintf(" and %d more", len(d.Tables)-3)
		}
		if d.SCN > 0 {
			what += fmt.Sprint(" to SCN ", d.SCN)
		}
		if detail := cmp.Or(d.Refused, d.Statement); detail != "" {
			what += ": " + detail
		}
		if d.Refused != "" {
			outcome = "refused"
		} else if d.Answered {
			outcome = "handled"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", d.Time.Format(time.RFC3339), oneLine(d.By), outcome, oneLine(what)))
	}
	if earlier > 0 {
		return grid(rows) + fmt.Sprintf("%d earlier: redoline status --decisions %d\n", earlier, len(all))
	}
	return grid(rows)
}

// HistoryText returns a table's DDL events, each with the columns that it changed.
func (t Table) HistoryText() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s is %s.\n", t.Name, t.State)
	if !t.Verified.IsZero() {
		fmt.Fprintf(&b, "It was last proved equal at %s.\n", t.Verified.Format(time.RFC3339))
	}
	for _, c := range t.history {
		fmt.Fprintf(&b, "\nVersion %d: %s, at SCN %d", c.Version, c.Kind, c.SCN)
		if !c.Time.IsZero() {
			b.WriteString(", " + c.Time.Format(time.RFC3339))
		}
		if c.User != "" {
			b.WriteString(", by " + c.User)
		}
		b.WriteString("\n")
		for line := range strings.Lines(strings.TrimSpace(c.Statement + "\n" + c.Note)) {
			b.WriteString("  " + strings.TrimRight(line, "\n") + "\n")
		}
		only := func(sign string, these, others []Column) {
			for _, column := range these {
				if !slices.Contains(others, column) {
					fmt.Fprintf(&b, "  %s %s %s\n", sign, column.Name, column.Definition)
				}
			}
		}
		only("-", c.Before, c.After)
		only("+", c.After, c.Before)
	}
	if trouble := t.Trouble(); trouble != "" {
		b.WriteString("\n" + trouble)
	}
	return terminal.Printable(b.String())
}

// Trouble says why a table is paused, stopped or suspect, and what to do. It is empty otherwise.
func (t Table) Trouble() string {
	var b strings.Builder
	if t.Stopped != "" && t.State != Dropped {
		b.WriteString(t.Stopped + "\n")
	}
	if s := t.Snapshot; s != nil && s.Error != "" {
		fmt.Fprintf(&b, "The snapshot of %s keeps failing: %s\n", t.Name, s.Error)
	}
	if p := t.Pause; p != nil {
		fmt.Fprintf(&b, "%s is paused since %s: %s.\n", t.Name, p.Since.Format(time.RFC3339), p.Reason)
		if t.HoldsSink {
			b.WriteString("The sink's other tables wait for it.\n")
		}
		line := func(label, text string) {
			fmt.Fprintf(&b, "  %-9s %s\n", label, strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+strings.Repeat(" ", 12)))
		}
		if p.Statement != "" {
			line("source:", p.Statement)
		}
		if len(p.Plan) > 0 {
			line("follow:", strings.Join(p.Plan, "\n"))
		}
		if !t.Deadline.IsZero() {
			line("deadline:", t.Deadline.Format(time.RFC3339)+", when Kafka may delete the first row that waits")
		}
		line("go on:", fmt.Sprintf("redoline resume %s %s", terminal.ShellWord(t.Name.String()), flags(p.Actions)))
	}
	if t.Suspect != nil {
		b.WriteString(t.suspicionText())
	}
	return terminal.Printable(b.String())
}
