// Package deadletters is redoline dead-letters: it lists the rows that a sink
// has set aside, and applies them while that sink writes nothing.
package deadletters

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
)

// A Config names a sink, and its target.
type Config struct {
	Pipeline status.Pipeline
	Sink     sink.Config
	Target   sink.Target
	// By is the operator, as the pauses of a replay name them.
	By string
}

// A Report is the dead letters, each with what has become of it. It is never nil, so its JSON is a list.
type Report []sink.DeadLetter

// List returns the rows that wait.
func List(ctx context.Context, c Config) (Report, error) {
	letters, err := sink.DeadLetters(ctx, c.Sink, c.Target)
	return append(Report{}, letters...), err
}

// Replay applies the rows that wait. A sink that is running is paused meanwhile.
func Replay(ctx context.Context, c Config) (Report, error) {
	waiting, err := List(ctx, c)
	if err != nil || len(waiting) == 0 {
		return waiting, err
	}
	var letters []sink.DeadLetter
	err = c.whilePaused(ctx, func() (err error) {
		letters, err = sink.ReplayDeadLetters(ctx, c.Sink, c.Target)
		return err
	})
	return append(Report{}, letters...), err
}

// whilePaused runs work while the sink writes no table.
func (c Config) whilePaused(ctx context.Context, work func() error) error {
	p := c.Pipeline
	running, err := p.SinkRuns(ctx)
	if err != nil {
		return err
	}
	if !running {
		return work()
	}
	paused, err := control.Send(ctx, p, control.Request{Action: event.ActionPause, By: c.By})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(paused, func(a control.Answer) bool { return !a.Answered }) {
		return errors.New("the sink has not paused; see redoline status, and resume its tables once it has")
	}
	err = work()
	_, resumeErr := control.Resume(context.WithoutCancel(ctx), p, paused, c.By)
	return errors.Join(err, resumeErr)
}

// Settled reports whether no row waits any longer.
func (r Report) Settled() bool {
	return !slices.ContainsFunc(r, func(l sink.DeadLetter) bool { return l.Outcome != sink.Applied && l.Outcome != sink.Obsolete })
}

// String has a line for each row.
func (r Report) String() string {
	if len(r) == 0 {
		return "No row waits on the dead-letter topic.\n"
	}
	var b strings.Builder
	for _, l := range r {
		fmt.Fprintf(&b, "%s (%s): ", l.Table, l.Row)
		switch l.Outcome {
		case sink.Applied, sink.Obsolete:
			fmt.Fprintln(&b, l.Outcome)
		case sink.TooOld:
			fmt.Fprintf(&b, "too old to apply; run redoline verify --repair %s\n", terminal.ShellWord(l.Table.String()))
		default:
			fmt.Fprintln(&b, l.Error)
		}
	}
	return terminal.Printable(b.String())
}
