package chaos

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A pod is a process that is started again whenever it exits, as on Kubernetes.
type pod struct {
	name      string
	args, env []string
	// wanted is clear while the pod is scaled away, and busy set while a fault holds it.
	wanted, busy atomic.Bool

	mu      sync.Mutex
	process *os.Process
	// activated is when the process last became the active source, if it has.
	activated time.Time
	// outOfRoom counts the processes that have complained of their spill disk.
	outOfRoom atomic.Int64
}

func (r *run) newPod(name string, wanted bool, args []string, env ...string) *pod {
	p := &pod{name: name, args: args, env: env}
	p.wanted.Store(wanted)
	r.background.Go(func() {
		for r.sleep(100 * time.Millisecond) {
			if p.wanted.Load() {
				r.fail(r.live(p))
			}
		}
	})
	return p
}

// live runs a pod's process once. It may fail, but not panic.
func (r *run) live(p *pod) error {
	cmd := exec.CommandContext(r.ctx, p.args[0], p.args[1:]...)
	cmd.Dir, cmd.Env = r.dir, append([]string{"GOMAXPROCS=2"}, p.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: r.group}
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	p.set(cmd.Process, time.Time{})
	var panicked error
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		r.log.Printf("%s: %s", p.name, line)
		switch {
		case strings.Contains(line, "the source task is active"):
			p.set(cmd.Process, time.Now())
		case strings.Contains(line, "make room there"):
			p.outOfRoom.Add(1)
		case strings.HasPrefix(line, "panic:"), strings.HasPrefix(line, "fatal error:"):
			panicked = errors.New(p.name + ": " + line)
		}
	}
	p.set(nil, time.Time{})
	r.log.Printf("%s has exited: %v", p.name, cmd.Wait())
	return panicked
}

func (p *pod) set(process *os.Process, activated time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.process, p.activated = process, activated
}

func (p *pod) state() (*os.Process, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.process, p.activated
}

// signal reports whether the pod had a process to take the signal.
func (p *pod) signal(s syscall.Signal) bool {
	process, _ := p.state()
	return process != nil && process.Signal(s) == nil
}
