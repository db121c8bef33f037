package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/terminal"
)

// HistoryText returns a table's DDL events, each with the columns that it changed.
func (t Table) HistoryText(history []Change) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s is %s.\n", t.Name, t.State)
	if !t.Verified.IsZero() {
		fmt.Fprintf(&b, "It was last proved equal at %s.\n", t.Verified.Format(time.RFC3339))
	}
	for _, c := range history {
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
	if t.Incomplete {
		fmt.Fprintf(&b, "%s was dropped before it was complete in the target, so what the target keeps of it is not up to date.\n", t.Name)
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
		line("go on:", fmt.Sprintf("redoline resume %s %s", terminal.ShellWord(t.Name.String()), Flags(p.Actions)))
	}
	if t.Suspect != nil {
		b.WriteString(t.suspicionText())
	}
	return terminal.Printable(b.String())
}

// Flags spells actions as the flags of redoline resume.
func Flags(actions []event.Action) string {
	var all []string
	for _, a := range actions {
		all = append(all, "--"+string(a))
	}
	return strings.Join(all, " | ")
}

// suspicionText says why a table is suspect, and what to do.
func (t Table) suspicionText() string {
	var reasons []string
	for _, reason := range []struct {
		count int64
		text  string
	}{
		{t.Suspect.Updates, "updates that found no row"},
		{t.Suspect.Deletes, "deletes that found no row"},
		{t.Suspect.Inserts, "inserts that found a row"},
		{t.Suspect.WrongRows, "wrong rows that verify listed"},
	} {
		if reason.count > 0 {
			reasons = append(reasons, fmt.Sprintf("  %s: %d\n", reason.text, reason.count))
		}
	}
	verified := "never"
	if !t.Verified.IsZero() {
		verified = t.Verified.Format(time.RFC3339)
	}
	return fmt.Sprintf("%s is suspect since %s: the target may differ from the source.\n%s  last proved equal: %s\n"+
		"  to compare and mend it: redoline verify %s --repair\n  to fill it anew: redoline snapshot --this-sink %[5]s\n",
		t.Name, t.Suspect.Since.Format(time.RFC3339), strings.Join(reasons, ""), verified, terminal.ShellWord(t.Name.String()))
}

// verifiedText is a table's cell in the column VERIFIED.
func (t Table) verifiedText(now time.Time) string {
	switch {
	case t.Suspect != nil:
		return "suspect"
	case t.Verified.IsZero():
		return "never"
	}
	return max(0, now.Sub(t.Verified)).Round(time.Second).String() + " ago"
}
