package testcontainers

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const startTimeout = 3 * time.Minute

var errPortTaken = errors.New("another process took its port")

// supervisor runs a server until its own standard input closes, then removes
// the server's folder. The kernel closes that pipe however the test binary
// ends, on macOS too, which has no parent-death signal.
const supervisor = `
dir=$1 signal=$2
shift 2
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
{ read -r _ <&3; kill -s "$signal" "$server"; } &
watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null
cd / && rm -rf "$dir"
`

// A server is a program to run under the supervisor.
type server struct {
	name    string
	dir     string              // its working folder, removed when it ends
	user    *syscall.Credential // nil for the current user
	command []string
	signal  string // stops it at once
	ready   string // it logs this once it serves
}

// run runs a program that prepares the server's folder. If that fails, it
// removes the folder.
func (s server) run(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	if out, err := cmd.CombinedOutput(); err != nil {
		return errors.Join(fmt.Errorf("prepare %s: %w\n%s", s.name, err, out), os.RemoveAll(s.dir))
	}
	return nil
}

// start returns once the server is ready. It goes by the server's log, since
// whatever answers on the port might be another process.
func (s server) start() error {
	log, err := os.CreateTemp(s.dir, "log")
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command("/bin/sh", append([]string{"-c", supervisor, s.name, s.dir, s.signal}, s.command...)...)
	cmd.Dir = s.dir
	cmd.Stdout, cmd.Stderr = log, log
	// In a group of its own, the supervisor outlives Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", s.name, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The status is the supervisor's; the log has the server's story.
		close(exited)
	}()
	stop := func() {
		_ = lifeline.Close()
		<-exited
	}

	if err := s.await(log, exited); err != nil {
		stop()
		return fmt.Errorf("start %s: %w", s.name, err)
	}
	stopAtExit(stop)
	return nil
}

func (s server) await(log *os.File, exited <-chan struct{}) error {
	logged := func() string {
		text, _ := io.ReadAll(io.NewSectionReader(log, 0, 1<<30))
		return string(text)
	}
	timeout := time.After(startTimeout)
	for !strings.Contains(logged(), s.ready) {
		select {
		case <-exited:
			if strings.Contains(logged(), "Address already in use") {
				return errPortTaken
			}
			return fmt.Errorf("it exited; its log ends:\n%s", endOfLog(logged()))
		case <-timeout:
			return fmt.Errorf("not ready after %v; its log ends:\n%s", startTimeout, endOfLog(logged()))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func endOfLog(log string) string { return log[max(0, len(log)-4000):] }

// onFreePorts calls start with n loopback ports that were free a moment ago,
// and again with others if one of them no longer is.
func onFreePorts(n int, start func(ports []int) (string, error)) (string, error) {
	for attempt := 1; ; attempt++ {
		ports, err := freePorts(n)
		if err != nil {
			return "", err
		}
		address, err := start(ports)
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return address, err
		}
	}
}

func freePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer l.Close() // Held to the end, so that the ports differ.
		ports[i] = l.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
