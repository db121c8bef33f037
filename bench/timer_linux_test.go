package bench

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A fineTimer sleeps to the microsecond. An idle Go program rounds its own timers up to the millisecond.
type fineTimer struct {
	fd   int
	file *os.File
}

func newFineTimer() (fineTimer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	return fineTimer{fd, os.NewFile(uintptr(fd), "timer")}, err
}

func (t fineTimer) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	if err := unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(d.Nanoseconds())}, nil); err != nil {
		return err
	}
	var expirations [8]byte
	_, err := t.file.Read(expirations[:])
	return err
}

func (t fineTimer) close() { _ = t.file.Close() }
