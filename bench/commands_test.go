package bench

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops/monitor"
	"github.com/redoline/redoline/ops/status"
)

// BenchmarkCommands gives operators' commands 200 tables, and 2,000. Each table has rows that no sink has applied.
// A ratio of 10 is a cost that grows as the tables do. The broker is the embedded one, and its time is not counted as CPU.
func BenchmarkCommands(b *testing.B) {
	binary, f := build(b), figures{}
	small, large := newSchemaUnderTest(b, binary, 200), newSchemaUnderTest(b, binary, 2000)
	for range rounds {
		for _, command := range []string{"status", "tail", "check", "explain"} {
			few, many := small.run(b, command), large.run(b, command)
			f.add(command+"-cpu-s", many.cpu.Seconds())
			f.add(command+"-x-cpu", many.cpu.Seconds()/few.cpu.Seconds())
		}
	}
	smallPage, largePage := small.serve(b), large.serve(b)
	for range rounds {
		for name, path := range map[string]string{"page": "/api/status", "metrics": "/metrics"} {
			few, many := timeGet(b, smallPage+path), timeGet(b, largePage+path)
			f.add(name+"-s", many.Seconds())
			f.add(name+"-x", many.Seconds()/few.Seconds())
		}
	}
	f.report(b)
}

// A schemaUnderTest is some tables that a source has published.
type schemaUnderTest struct {
	binary  string
	env     []string
	brokers []string
	// release is a script that alters each table.
	release string
}

func newSchemaUnderTest(b *testing.B, binary string, tables int) schemaUnderTest {
	dir := b.TempDir()
	servers, err := embedded.Open(b.Context(), embedded.Options{Dir: dir, Broker: true, Registry: true, Log: quiet})
	must(b, err)
	b.Cleanup(func() { _ = servers.Close() })
	replay := size{rows: 10 * tables, tables: tables, columns: 12}.replay(b)
	s := schemaUnderTest{binary: binary, brokers: servers.Brokers, release: filepath.Join(dir, "release.sql")}
	s.env = settings("SOURCE", "replay:"+replay.Path, "REPLAY_SCHEMA", replay.SchemaPath, "SINK", "sqlite:"+filepath.Join(dir, "out.db"),
		"KAFKA_BROKERS", servers.Brokers[0], "REGISTRY_URL", servers.RegistryURL, "PREFIX", "p", "PARTITIONS", "3")
	var script strings.Builder
	for t := range tables {
		fmt.Fprintf(&script, "ALTER TABLE SHOP.T%d ADD (ADDED NUMBER(9));\n", t)
	}
	must(b, os.WriteFile(s.release, []byte(script.String()), 0o600))
	timeCommand(b, s.env, binary, "source")
	return s
}

func (s schemaUnderTest) run(b *testing.B, command string) commandTime {
	if command == "explain" {
		return timeCommand(b, s.env, s.binary, command, s.release)
	}
	return timeCommand(b, s.env, s.binary, command)
}

// serve returns the URL of the page, once that is ready.
func (s schemaUnderTest) serve(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	pipeline := status.Pipeline{Brokers: s.brokers, Prefix: "p", Sink: "sink"}
	b.Cleanup(monitor.Start(b.Context(), monitor.Config{Pipeline: pipeline, Log: quiet}, listener))
	url := "http://" + listener.Addr().String()
	for began := time.Now(); statusOfGet(b, url+"/readyz") != http.StatusOK; time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			b.Fatal("the page does not get ready")
		}
	}
	return url
}

func statusOfGet(b *testing.B, url string) int {
	response, err := http.Get(url)
	must(b, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	must(b, err)
	return response.StatusCode
}

func timeGet(b *testing.B, url string) time.Duration {
	const requests = 10
	began := time.Now()
	for range requests {
		if code := statusOfGet(b, url); code != http.StatusOK {
			b.Fatalf("%s answers %d", url, code)
		}
	}
	return time.Since(began) / requests
}

type commandTime struct{ wall, cpu time.Duration }

// timeCommand runs a program to its end, which must be a success.
func timeCommand(b *testing.B, env []string, command ...string) commandTime {
	cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
	cmd.Dir = b.TempDir()
	cmd.Env = env
	began := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", command[1], err, out[max(0, len(out)-4000):])
	}
	return commandTime{wall: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}
