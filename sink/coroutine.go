package sink

import "iter"

// A coroutine is a decision that yields a channel whenever it waits for that to be closed.
type coroutine struct {
	next func() (<-chan struct{}, bool)
	stop func()

	awaits <-chan struct{}
	err    error
}

// A suspender has a coroutine wait for a channel, and reports whether the task is still there.
type suspender = func(<-chan struct{}) bool

func newCoroutine(decide func(suspender) error) *coroutine {
	c := &coroutine{}
	c.next, c.stop = iter.Pull(func(suspend suspender) { c.err = decide(suspend) })
	return c
}

// advance runs it until it waits or ends.
func (c *coroutine) advance() (waits bool) {
	c.awaits, waits = c.next()
	return waits
}
