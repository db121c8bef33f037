package status

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/internal/terminal"
)

const watchEvery = 2 * time.Second

// WatchText keeps the status on a screen up to date until ctx ends. It rides out failures, and shows them.
func WatchText(ctx context.Context, p Pipeline, screen *terminal.Screen, style Style) error {
	for all, err := range p.Watch(ctx) {
		var text string
		if err != nil {
			text = unreadableText(err)
		} else {
			text = all[0].Text(style) + "\n"
		}
		if err := errors.Join(screen.Show(text), retry.Sleep(ctx, watchEvery)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// WatchJSON prints the status again and again, one object a line. It ends at a
// failure, which a program could otherwise take for a quiet pipeline.
func WatchJSON(ctx context.Context, p Pipeline, out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for all, err := range p.Watch(ctx) {
		if err != nil {
			return err
		}
		if err := errors.Join(encoder.Encode(all[0]), retry.Sleep(ctx, watchEvery)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// WatchJob shows the progress of an order until the source has carried it out.
func WatchJob(ctx context.Context, p Pipeline, screen *terminal.Screen, job Job) error {
	every := 5 * time.Second // a log gets every text
	if screen.IsTerminal() {
		every = 500 * time.Millisecond
	}
	for all, err := range p.Watch(ctx) {
		var text string
		if err != nil {
			text = unreadableText(err)
		} else {
			text, err = all[0].Progress(job, screen.IsTerminal())
			if err != nil {
				return err
			}
		}
		if text == "" {
			return screen.Show("The source is done. redoline status shows how far each sink is behind.\n")
		}
		if err := errors.Join(screen.Show(text), retry.Sleep(ctx, every)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func unreadableText(err error) string {
	return terminal.Printable("Kafka cannot be read; trying again: "+err.Error()) + "\n"
}
