package validate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoline/redoline/testcontainers"
)

// scratch lasts as long as the test binary.
var scratch string

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "redoline-deploy-")
	if err == nil {
		err = os.Chdir("../..")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := testcontainers.Main(m)
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// tool runs a program at the root of the checkout, and returns its standard
// output. Its environment leads to no engine or cluster of the user's.
func tool(t *testing.T, name string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testcontainers.Program(t, name), args...)
	none := filepath.Join(scratch, "none")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch, "DOCKER_HOST=unix://" + none, "KUBECONFIG=" + none}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// write puts text in a new file, and returns its path.
func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// fenced returns the first block of code in that language on a page of the manual.
func fenced(t *testing.T, page, language string) string {
	t.Helper()
	_, rest, found := strings.Cut(read(t, page), "```"+language+"\n")
	if !found {
		t.Fatalf("%s has no block of %s", page, language)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}
