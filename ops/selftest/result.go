package selftest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/internal/terminal"
)

// An Outcome is what became of a scenario.
type Outcome string

// Skipped proves nothing: the database or its logins cannot play the scenario.
const (
	Passed  Outcome = "passed"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
)

// A Result is one scenario's outcome.
type Result struct {
	Scenario string
	Outcome  Outcome
	// Detail says why it failed or was skipped, or that it took a snapshot to pass.
	Detail string
}

func (r Result) String() string {
	detail := strings.Join(strings.Fields(terminal.Printable(r.Detail)), " ")
	return strings.TrimSpace(fmt.Sprintf("%-8s %-24s %s", r.Outcome, r.Scenario, detail))
}

func count(results []Result, outcome Outcome) (n int) {
	for _, r := range results {
		if r.Outcome == outcome {
			n++
		}
	}
	return n
}

func verdict(results []Result) error {
	if failed := count(results, Failed); failed > 0 {
		return errors.New(report.Count(failed, "scenario") + " failed")
	}
	if count(results, Passed) == 0 {
		return errors.New("no scenario could be played, so nothing is proved")
	}
	return nil
}

func (r *run) note(result Result) {
	r.results = append(r.results, result)
	fmt.Fprintln(r.Out, result)
}

func (r *run) summarize() error {
	fmt.Fprintf(r.Out, "\n%d passed, %d skipped and %d failed, in %v.\n",
		count(r.results, Passed), count(r.results, Skipped), count(r.results, Failed), time.Since(r.began).Round(time.Second))
	if r.bugReport == nil {
		return nil
	}
	return r.bugReport.finish(r.Out, r.results)
}
