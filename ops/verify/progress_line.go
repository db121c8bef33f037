package verify

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/terminal"
)

// ProgressLine returns a Config's Progress that keeps one line of a terminal up to date. The zero Progress clears it.
func ProgressLine(out io.Writer) func(Progress) {
	const barWidth = 20
	var shown time.Time
	return func(p Progress) {
		text := p.Stage
		switch {
		case p.Rows == 0:
		case time.Since(shown) < 100*time.Millisecond:
			return
		case p.Rows <= p.Estimate:
			bar := strings.Repeat("=", int(barWidth*p.Rows/p.Estimate))
			text = fmt.Sprintf("[%-*s] %3d%% %s", barWidth, bar, 100*p.Rows/p.Estimate, text)
		default:
			text += fmt.Sprintf(", %d rows", p.Rows)
		}
		shown = time.Now()
		fmt.Fprintf(out, "\r\x1b[K%.79s", terminal.Printable(text))
	}
}
