package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Writable fails unless a folder can be written to, or could be made.
func Writable(dir string) error {
	for {
		_, err := os.Stat(dir)
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return Probe(dir)
		}
		dir = filepath.Dir(dir)
	}
}

// Probe makes a file in a folder and removes it, as permissions alone do not tell whether that works.
func Probe(dir string) error {
	file, err := os.CreateTemp(dir, ".redoline-check-*")
	if err != nil {
		return fmt.Errorf("write in the folder %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
