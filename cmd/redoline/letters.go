package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/ops"
	"github.com/redoline/redoline/sink"
)

func lettersCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "dead-letters",
		Short: "List the rows that a sink has set aside, or apply them",
		Long: `List the rows that a sink has set aside on its dead-letter topic, up to 10,000.

With --replay, apply them, each followed by the later changes of its key. Their
tables are paused meanwhile. A row that is refused again goes back on the topic.`,
		Example: "  redoline dead-letters\n  redoline dead-letters --replay",
		Args:    cobra.NoArgs,
	}
	replay := c.Flags().Bool("replay", false, "apply them to REDOLINE_SINK")
	asJSON := c.Flags().Bool("json", false, "print JSON")
	c.RunE = operateWith(func(ctx context.Context, c *cobra.Command, s *settings, _ []string) error {
		target, err := s.target(ctx)
		if err != nil {
			return err
		}
		defer target.Close()
		letters, err := sink.DeadLetters(ctx, s.sinkConfig(), target)
		if err == nil && *replay && len(letters) > 0 {
			err = whilePaused(ctx, s.pipeline(), func() (err error) {
				letters, err = sink.ReplayDeadLetters(ctx, s.sinkConfig(), target)
				return err
			})
		}
		if err != nil {
			return err
		}
		unsettled := func(l sink.DeadLetter) bool { return l.Outcome != sink.Applied && l.Outcome != sink.Obsolete }
		return show(c.OutOrStdout(), *asJSON, append([]sink.DeadLetter{}, letters...), lettersText(letters), !slices.ContainsFunc(letters, unsettled))
	})
	return c
}

func lettersText(letters []sink.DeadLetter) string {
	var b strings.Builder
	for _, l := range letters {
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
	if len(letters) == 0 {
		return "No row waits on the dead-letter topic.\n"
	}
	return terminal.Printable(b.String())
}

// whilePaused runs work while a sink that is running writes no table.
func whilePaused(ctx context.Context, p ops.Pipeline, work func() error) error {
	if running, err := p.SinkRuns(ctx); err != nil {
		return err
	} else if !running {
		return work()
	}
	paused, err := p.Send(ctx, ops.Request{Action: event.ActionPause, By: whoAmI()})
	if err == nil && slices.ContainsFunc(paused, func(a ops.Answer) bool { return !a.Answered }) {
		err = errors.New("the sink has not paused; see redoline status, and resume its tables once it has")
	} else if err == nil {
		err = work()
		_, resumeErr := p.Resume(context.WithoutCancel(ctx), paused, whoAmI())
		err = errors.Join(err, resumeErr)
	}
	return err
}
