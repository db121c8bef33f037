package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/redoline/redoline/testcontainers"
)

// A release is a commit whose stored data must open for ever.
type release struct {
	commit string
	// additions are the files of testdata that its command is built with. Once one
	// no longer fits both a release and the present code, give the release a copy.
	additions []string
}

// Every test runs once for each of these.
var releases = []release{
	{"9c63138187f784328cbc4df9ed5598874aabe304", []string{"9c63138/simulator.go", "9c63138/stall.go"}},
}

// programs holds the paths of the two commands of an upgrade.
type programs struct{ released, present string }

func forEachRelease(t *testing.T, test func(*testing.T, programs)) {
	t.Parallel()
	for _, r := range releases {
		t.Run(r.commit[:7], func(t *testing.T) {
			t.Parallel()
			test(t, programs{
				released: build(t, testcontainers.SourceAt(t, r.commit), r.additions...),
				present:  build(t, "../..", "present/simulator.go"),
			})
		})
	}
}

// built holds the command of each source folder. TestMain makes and removes dir.
var built struct {
	sync.Mutex
	dir      string
	commands map[string]string
}

func TestMain(m *testing.M) {
	var err error
	built.commands = map[string]string{}
	built.dir, err = os.MkdirTemp("", "redoline-upgrade-")
	if err != nil {
		panic(err)
	}
	code := testcontainers.Main(m)
	_ = os.RemoveAll(built.dir)
	os.Exit(code)
}

// build returns the path of the redoline command of a source folder, with some files of testdata added.
func build(t *testing.T, root string, additions ...string) string {
	built.Lock()
	defer built.Unlock()
	if command, ok := built.commands[root]; ok {
		return command
	}
	commandDir, err := filepath.Abs(filepath.Join(root, "cmd", "redoline"))
	must(t, err)
	commandDir, err = filepath.EvalSymlinks(commandDir) // go build would pass over an overlay of another path
	must(t, err)
	_, err = os.ReadDir(commandDir) // makes go test's cache depend on it
	must(t, err)
	added := map[string]string{}
	for _, name := range additions {
		added[filepath.Join(commandDir, "zz_"+filepath.Base(name))], err = filepath.Abs(filepath.Join("testdata", name))
		must(t, err)
	}
	text, err := json.Marshal(map[string]any{"Replace": added})
	must(t, err)
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(overlay, text, 0o600))

	command := filepath.Join(built.dir, fmt.Sprint("redoline-", len(built.commands)))
	cmd := exec.Command("go", "build", "-C", commandDir, "-buildvcs=false", "-ldflags=-w", "-overlay", overlay, "-o", command)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("build %s: %v\n%s", commandDir, err, out)
	}
	built.commands[root] = command
	return command
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
