package main

import (
	"bufio"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

const childVariable = "REDOLINE_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
	}
	os.Exit(m.Run())
}

const want = `c HR.STAFF ID="1" NAME="Ada" FAX=NULL
u HR.STAFF ID="1" NAME="Ada L."
`

func TestTheExampleReadsAcrossDDL(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	servers, err := embedded.Open(ctx, embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	must(t, err)
	defer servers.Close()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	config := source.Config{Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "redoline", Partitions: 4, Log: log}
	must(t, source.Run(ctx, config,
		&logminer.Replay{Path: "../../docs/example/redo.csv", SchemaPath: "../../docs/example/schema.sql", Log: log}))

	child := exec.CommandContext(ctx, os.Args[0], servers.Brokers[0], "redoline", "HR", "STAFF")
	child.Env, child.Stderr = append(os.Environ(), childVariable+"=1"), t.Output()
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	var got string
	for lines := bufio.NewScanner(out); len(got) < len(want) && lines.Scan(); {
		got += lines.Text() + "\n"
	}
	cancel()
	_ = child.Wait() // it follows the topic until it is killed
	if got != want {
		t.Errorf("it printed\n%swant\n%s", got, want)
	}
}

func TestTheManualQuotesTheExample(t *testing.T) {
	page, err := os.ReadFile("../../docs/events.md")
	must(t, err)
	program, err := os.ReadFile("main.go")
	must(t, err)
	_, quoted, _ := strings.Cut(string(page), "```go\n")
	quoted, _, _ = strings.Cut(quoted, "```")
	unindented := strings.ReplaceAll(string(program), "\n\t", "\n")
	if quoted == "" || !strings.Contains(unindented, quoted) || !strings.Contains(string(page), want) {
		t.Error("docs/events.md does not have the example's code or output as they are now")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
