package retry

import (
	"cmp"
	"context"
	"time"
)

// A Backoff is a wait that grows with each try.
type Backoff struct {
	First, Longest time.Duration
	// Factor is by how much each wait exceeds the last: by default 2.
	Factor int
}

// Delay returns the wait that follows so many earlier ones. Delay(0) is First.
func (b Backoff) Delay(earlier int) time.Duration {
	factor := time.Duration(cmp.Or(b.Factor, 2))
	delay := b.First
	for range earlier {
		if delay >= b.Longest {
			break
		}
		delay *= factor
	}
	return min(delay, b.Longest)
}

// Sleep waits for Delay(earlier), or returns ctx's error when that ends first.
func (b Backoff) Sleep(ctx context.Context, earlier int) error {
	return Sleep(ctx, b.Delay(earlier))
}
