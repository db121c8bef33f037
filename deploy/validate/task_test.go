package validate

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const patience = 2 * time.Minute

var binary = sync.OnceValues(func() (string, error) {
	if _, err := os.ReadDir("cmd/redoline"); err != nil { // which makes go test's cache depend on it
		return "", err
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", scratch, "./cmd/redoline").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build redoline: %w\n%s", err, out)
	}
	return filepath.Join(scratch, "redoline"), nil
})

// A task is what a container is given. Where a variable names a mounted file, it is a copy's path.
type task struct {
	args []string
	env  map[string]string
	// probes are the paths that must answer on the task's port.
	probes []string
}

// swap returns the task with other values for those settings, in the form in which it has them.
func (k task) swap(t *testing.T, values map[string]string) task {
	k.env = maps.Clone(k.env)
	for name, value := range values {
		name = "REDOLINE_" + name
		if k.env[name+"_FILE"] != "" {
			k.env[name+"_FILE"] = write(t, value+"\n")
		} else if k.env[name] != "" {
			k.env[name] = value
		}
	}
	return k
}

// local returns the task with a port on loopback, and a data folder, of its own.
func (k task) local(t *testing.T) task {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer l.Close()
	return k.swap(t, map[string]string{"HTTP_ADDR": l.Addr().String(), "DATA_DIR": t.TempDir()})
}

// replaying returns a source task that reads a file in place of Oracle.
func (k task) replaying(t *testing.T, redo, schema string) task {
	k = k.swap(t, map[string]string{"SOURCE": "replay:" + write(t, redo)})
	k.env["REDOLINE_REPLAY_SCHEMA"] = write(t, schema)
	return k
}

func (k task) command(ctx context.Context, t *testing.T, args []string) *exec.Cmd {
	path, err := binary()
	check(t, err)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = t.TempDir()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, patience
	for name, value := range k.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func judge(t *testing.T, cmd *exec.Cmd, output string) {
	t.Helper()
	if !cmd.ProcessState.Success() || strings.Contains(output, "is not a setting") || t.Failed() {
		t.Errorf("redoline %v ended with %v, and printed:\n%s", cmd.Args[1:], cmd.ProcessState, output)
	}
}

// run runs a command to its end in the task's environment, as docker exec does.
func (k task) run(t *testing.T, args ...string) {
	t.Helper()
	_, err := binary() // the build does not count against the patience
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := k.command(ctx, t, args)
	out, _ := cmd.CombinedOutput()
	judge(t, cmd, string(out))
	if t.Failed() {
		t.FailNow()
	}
}

// start runs the task until the test ends, when it must answer SIGTERM by exiting with 0.
func (k task) start(t *testing.T) {
	cmd := k.command(t.Context(), t, k.args)
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // The error is the context's, whatever the exit code.
		judge(t, cmd, out.String())
	})
}

func (k task) awaitProbes(t *testing.T) {
	t.Helper()
	for _, path := range k.probes {
		await(t, path+" of "+k.args[0], "200 OK", func() (string, error) {
			response, err := http.Get("http://" + k.env["REDOLINE_HTTP_ADDR"] + path)
			if err != nil {
				return "", err
			}
			return response.Status, response.Body.Close()
		})
	}
}

func awaitValue(t *testing.T, database, query, want string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	check(t, err)
	defer conn.Close(t.Context())
	await(t, query, want, func() (value string, err error) {
		err = conn.QueryRow(t.Context(), query).Scan(&value)
		return value, err
	})
}

func await(t *testing.T, what, want string, get func() (string, error)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		got, err := get()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s gives %q, %v; want %q", what, got, err, want)
		}
	}
}
