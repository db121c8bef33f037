package testcontainers

import (
	"os/exec"
	"syscall"
	"testing"
)

// ProcessGroup returns the id of a new process group, all of which is killed
// when the test ends, even if its binary is killed.
func ProcessGroup(t *testing.T) int {
	leader := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lifeline.Close(); _ = leader.Wait() })
	return leader.Process.Pid
}
