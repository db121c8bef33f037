//go:build !linux

package bench

import "time"

// A fineTimer is as fine as Go's own timers are on this system.
type fineTimer struct{}

func newFineTimer() (fineTimer, error) { return fineTimer{}, nil }

func (fineTimer) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}

func (fineTimer) close() {}
