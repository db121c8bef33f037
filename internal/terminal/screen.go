package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

const barCells = 20

// Bar draws how much of a job is done.
func Bar(done, total int64) string {
	share := 0.0
	if total > 0 {
		share = min(1, max(0, float64(done)/float64(total)))
	}
	full := int(share * barCells)
	return "[" + strings.Repeat("#", full) + strings.Repeat("-", barCells-full) + "]"
}

// A Screen shows a text that keeps changing.
type Screen struct {
	out io.Writer
	// size returns the columns and rows of the terminal, and is nil without one.
	size func() (width, height int, err error)
	last string
	rows int
}

// NewScreen returns a Screen that begins at the cursor.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		s.size = func() (int, int, error) { return term.GetSize(int(f.Fd())) }
	}
	return s
}

// IsTerminal reports whether each text takes the place of the one before.
func (s *Screen) IsTerminal() bool { return s.size != nil }

// Show replaces the last text. A file or a pipe gets each text that differs from the last, whole.
func (s *Screen) Show(text string) (err error) {
	if text == s.last {
		return nil
	}
	s.last = text
	if s.IsTerminal() {
		text = s.overwrite(text)
	}
	_, err = io.WriteString(s.out, text)
	return err
}

// overwrite fits the text to the terminal, since the cursor cannot go back to what has scrolled away.
func (s *Screen) overwrite(text string) string {
	width, height, err := s.size()
	if err != nil || width < 2 || height < 3 {
		width, height = 80, 24
	}
	var rows []string
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if line == "" {
			rows = append(rows, "")
		}
		for part := range slices.Chunk([]rune(line), width) {
			rows = append(rows, string(part))
		}
	}
	if len(rows) >= height {
		rows = append(rows[:height-2], fmt.Sprintf("(%d more lines)", len(rows)-height+2))
	}
	var b strings.Builder
	if s.rows > 0 {
		fmt.Fprintf(&b, "\x1b[%dA", s.rows)
	}
	b.WriteString("\r\x1b[J\x1b[?7l") // erase, and let no row of wide characters wrap
	for _, row := range rows {
		b.WriteString(row + "\n")
	}
	s.rows = len(rows)
	return b.String() + "\x1b[?7h"
}
