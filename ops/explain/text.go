package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/terminal"
)

const (
	// maxShownLines cuts a package's body short. The JSON has all of it.
	maxShownLines = 8
	// proseWidth is where sentences are broken. SQL never is.
	proseWidth = 90
)

// String returns the report as a terminal shows it.
func (r Report) String() string {
	var b strings.Builder
	counts := map[Result]int{}
	var rough []string
	for _, table := range r.Waiting {
		fmt.Fprintf(&b, "%s\n\n", wrap("Before the script, "+table))
	}
	for _, s := range r.Steps {
		counts[s.Result]++
		if s.Result != NotDDL || s.Notes != nil {
			s.write(&b, cmp.Or(s.File, r.File))
		}
		if s.rough() && s.File != "" {
			rough = append(rough, fmt.Sprintf("%s:%d", s.File, s.Line))
		} else if s.rough() {
			rough = append(rough, strconv.Itoa(s.Line))
		}
	}
	var parts []string
	for _, result := range []Result{Applied, NoChange, Filtered, NotDDL, Pauses, Stops, Undecided} {
		if counts[result] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", result, counts[result]))
		}
	}
	fmt.Fprintf(&b, "Statements: %d (%s). Nothing was run.\n", len(r.Steps), strings.Join(parts, ", "))
	if rough != nil {
		fmt.Fprintln(&b, wrap("Lines to look at: "+strings.Join(rough, ", ")))
	}
	return terminal.Printable(b.String())
}

func (s Step) write(b *strings.Builder, file string) {
	item := func(label string, format func(string) string, texts ...string) {
		for _, text := range texts {
			for line := range strings.Lines(format(strings.TrimSpace(text))) {
				line = strings.TrimRight(line, " \t\r\n")
				if line != "" {
					fmt.Fprintf(b, "  %-7s %s\n", label, line)
					label = ""
				}
			}
		}
	}
	fmt.Fprintf(b, "%s:%d  %s\n", file, s.Line, strings.ToUpper(string(s.Result)))
	item("sql", shorten, s.Statement)
	if s.Source != nil {
		item("source", shorten, s.Source.String())
	}
	item("avro", wrap, s.Avro...)
	item("stops", wrap, s.Stop)
	if s.Sink != nil {
		item("sink", shorten, s.Sink.String())
	}
	if !slices.ContainsFunc(s.Runs, func(run string) bool { return strings.HasSuffix(run, s.Mapped) }) {
		item("mapped", shorten, s.Mapped)
	}
	item("pauses", wrap, s.Pause)
	switch {
	case s.Pause != "":
		item("follow", shorten, s.Runs...)
	case s.Result == NoChange && s.Notes == nil:
		item("runs", wrap, "nothing: it changes nothing that this target holds")
	default:
		item("runs", shorten, s.Runs...)
	}
	for _, note := range s.Notes {
		item("note", wrap, note)
	}
	b.WriteString("\n")
}

func shorten(sql string) string {
	lines := strings.Split(sql, "\n")
	if n := len(lines) - maxShownLines; n > 1 {
		lines = append(lines[:maxShownLines], fmt.Sprintf("… %d more lines", n))
	}
	return strings.Join(lines, "\n")
}

func wrap(prose string) string {
	var b strings.Builder
	width := 0
	for word := range strings.FieldsSeq(prose) {
		switch n := utf8.RuneCountInString(word); {
		case width == 0:
			width = n
		case width+1+n > proseWidth:
			b.WriteString("\n")
			width = n
		default:
			b.WriteString(" ")
			width += 1 + n
		}
		b.WriteString(word)
	}
	return b.String()
}
