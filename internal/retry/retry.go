// Package retry repeats work through outages.
package retry

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	firstDelay = 20 * time.Millisecond
	// steady is how long work must have lasted for its failure to count as a new one.
	steady = 5 * time.Second
)

// LongestDelay bounds the wait between two tries. Only tests change it, before any runs.
var LongestDelay = 15 * time.Second

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that waiting will not cure. It keeps nil as nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// IsPermanent reports whether err, or an error that it wraps, is so marked.
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanent](err)
	return ok
}

// Do calls work until it succeeds, fails permanently, or ctx ends. It logs
// each failure, and waits longer after each that follows the last one closely.
func Do(ctx context.Context, log *slog.Logger, what string, work func() error) error {
	defer Note(ctx, what, nil)
	backoff := Backoff{First: firstDelay, Longest: LongestDelay}
	for waits := 0; ; waits++ {
		began := time.Now()
		err := work()
		switch {
		case err == nil, IsPermanent(err):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case time.Since(began) > max(backoff.Delay(waits), steady):
			waits = 0
		}
		delay := backoff.Delay(waits)
		Note(ctx, what, err)
		log.Warn(what+" failed; trying again", "in", delay, "error", err)
		if err := Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or returns ctx's error when that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
