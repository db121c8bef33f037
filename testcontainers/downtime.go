package testcontainers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// WhilePostgresIsDown shuts a RestartablePostgres down cleanly, runs a shell script as
// its user beside its folder "data", and starts it again. Calls must not overlap.
func (r *Restartable) WhilePostgresIsDown(script string) error {
	if _, err := fmt.Fprintln(r.orders, "INT"); err != nil {
		return err
	}
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(r.dir, "data", "postmaster.pid")); errors.Is(err, os.ErrNotExist) {
			break
		}
		if time.Since(began) > startTimeout {
			return fmt.Errorf("%s has not shut down after %v", r.name, startTimeout)
		}
	}
	if err := r.run("/bin/sh", "-ec", script); err != nil {
		return err
	}
	return r.obey("start")
}
