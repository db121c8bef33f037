package upgrade

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoline/redoline/testcontainers"
)

// patience only ends a test that has gone wrong.
const patience = 3 * time.Minute

// settings are named without REDOLINE_.
type settings map[string]string

func (s settings) with(more settings) settings {
	s = maps.Clone(s)
	maps.Copy(s, more)
	return s
}

// A process is one run of a redoline command.
type process struct {
	t      *testing.T
	name   string
	cmd    *exec.Cmd
	stdout strings.Builder // to be read once it has exited
	log    string          // the path of its standard error
	exited chan struct{}
}

// startProcess runs a program with these settings and no others, until the test ends at the latest.
func startProcess(t *testing.T, program string, s settings, args ...string) *process {
	log, err := os.CreateTemp(t.TempDir(), "log")
	must(t, err)
	defer log.Close()
	p := &process{t: t, name: strings.Join(args, " "), log: log.Name(), exited: make(chan struct{})}
	p.cmd = exec.CommandContext(t.Context(), program, args...)
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: testcontainers.ProcessGroup(t)}
	for name, value := range s {
		p.cmd.Env = append(p.cmd.Env, "REDOLINE_"+name+"="+value)
	}
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // ProcessState has the result
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		if t.Failed() || os.Getenv("REDOLINE_TEST_LOG") != "" {
			t.Logf("%s %.60s, with the sink name %q:\n%s", program, p.name, s["SINK_NAME"], p.logged())
		}
	})
	return p
}

func (p *process) logged() string {
	text, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(text)
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// wait requires the process to exit with a code, and returns what it has printed.
func (p *process) wait(code int) string {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("redoline %s has not exited after %v", p.name, patience)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("redoline %s exited with %d, want %d", p.name, got, code)
	}
	return p.stdout.String()
}

func (p *process) stop() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.wait(0)
}

func (p *process) kill() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Kill())
	<-p.exited
}
