package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/ops/status"
)

func statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "status [TABLE]",
		Short: "Show each table's state, and what to do about one that is paused, stopped or suspect",
		Long: `Show the tasks, each table's state and lag, the latest decisions, and what to do
about a table that is paused, stopped or suspect. With a table, show its DDL history.`,
		Example: `  redoline status
  redoline status --watch
  redoline status HR.EMPLOYEES
  REDOLINE_SINK_NAME=warehouse redoline status --json`,
		ValidArgsFunction: completeTable(func(status.Table) bool { return true }),
	}
	asJSON := c.Flags().Bool("json", false, "print JSON; with --watch, one object a line")
	watch := c.Flags().BoolP("watch", "w", false, "keep it up to date, and add each table's rate")
	decisions := c.Flags().Uint16("decisions", 5, "how many of the latest decisions the text lists")
	c.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && *watch {
			return errors.New("name one table at most, and none with --watch")
		}
		return nil
	}
	c.RunE = operate(func(ctx context.Context, p status.Pipeline, out io.Writer, args []string) error {
		screen := terminal.NewScreen(out)
		style := status.Style{Bars: screen.IsTerminal(), Decisions: int(*decisions), TroubleFirst: *watch}
		if *watch && *asJSON {
			return status.WatchJSON(ctx, p, out)
		}
		if *watch {
			return status.WatchText(ctx, p, screen, style)
		}
		current, err := p.Status(ctx)
		if err != nil {
			return err
		}
		if len(args) == 1 {
			return showHistory(ctx, out, *asJSON, current, args[0])
		}
		return show(out, *asJSON, current, current.Text(style), current.Healthy())
	})
	return c
}

func showHistory(ctx context.Context, out io.Writer, asJSON bool, current *status.Status, name string) error {
	tables, err := current.Find(name)
	if err != nil {
		return err
	}
	type withHistory struct {
		status.Table
		History []status.Change `json:"history"`
	}
	var all []withHistory
	var texts []string
	for _, t := range tables {
		history, err := current.History(ctx, t.ID)
		if err != nil {
			return err
		}
		all = append(all, withHistory{t, history})
		texts = append(texts, t.HistoryText(history))
	}
	return show(out, asJSON, all, strings.Join(texts, "\n"), (&status.Status{Tables: tables}).Healthy())
}
