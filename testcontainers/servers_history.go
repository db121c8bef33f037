package testcontainers

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// SourceAt returns a folder that holds the project as it was at a commit, which
// must not be changed. It is kept under .tools, so that Go's build cache serves it.
func SourceAt(tb testing.TB, commit string) string {
	tb.Helper()
	return need(tb, func() (string, error) {
		root, err := checkoutRoot()
		if err != nil {
			return "", err
		}
		dir := filepath.Join(root, ".tools", "history", commit)
		if exists(dir) {
			return dir, nil
		}
		if exec.Command("git", "-C", root, "cat-file", "-e", commit).Run() != nil {
			return "", missingError{"The project's history", "run the tests in a git clone, after `git fetch --unshallow` if it is shallow"}
		}
		return dir, unpack(root, commit, dir)
	})
}

// unpack makes dir appear whole or not at all.
func unpack(repository, commit, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	archive := filepath.Join(draft, "source.tar")
	for _, command := range [][]string{
		{"git", "-C", repository, "archive", "--prefix=source/", "--output", archive, commit},
		{"tar", "-x", "-f", archive, "-C", draft},
	} {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("unpack commit %s: %w\n%s", commit, err, out)
		}
	}
	err = os.Rename(filepath.Join(draft, "source"), dir)
	if errors.Is(err, fs.ErrExist) {
		return nil // another test unpacked it meanwhile
	}
	return err
}
