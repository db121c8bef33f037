// Package spill holds more data than fits in memory: up to a shared budget
// there, and the rest in one file that only its owner can read.
//
// The file loses its name as soon as it is made, so it does not outlive the
// process, however that ends.
package spill

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
)

const (
	defaultBudget = 64 << 20
	// blockBytes is the unit in which logs take memory, and room in the file.
	blockBytes = 64 << 10
)

// A Store holds Logs. It is safe for concurrent use, as long as each Log has one user.
type Store struct {
	dir    string
	budget int64

	mu       sync.Mutex
	file     file
	resident map[*Log]struct{} // the logs that take memory
	inMemory int64
	onDisk   int64
	blocks   int64   // the length of the file
	free     []int64 // the blocks that belong to no log
	// spare are spilled chunks, up to a quarter of the budget, for use again until the file is empty.
	spare [][]byte
}

type file interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
}

// New returns a store whose file is in dir, which it makes if it needs it. An
// empty dir is the system's temporary folder, and a budget of 0 is 64 MiB.
func New(dir string, budget int64) *Store {
	return &Store{dir: cmp.Or(dir, os.TempDir()), budget: cmp.Or(budget, defaultBudget), resident: map[*Log]struct{}{}}
}

// OnDisk returns how many bytes have spilled.
func (s *Store) OnDisk() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.onDisk
}

// Close gives the file's room back. No Log may be read afterwards.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed
	}
}

// makeRoom spills every log if n more bytes would pass the budget.
func (s *Store) makeRoom(n int) error {
	if s.inMemory+int64(n) <= s.budget {
		return nil
	}
	for l := range s.resident {
		if err := l.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) open() error {
	if s.file != nil {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.dir, "spill-") // with mode 0600
	if err != nil {
		return err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return err
	}
	s.file = f
	return nil
}

func (s *Store) chunk() (chunk []byte) {
	if n := len(s.spare); n > 0 {
		chunk, s.spare[n-1], s.spare = s.spare[n-1], nil, s.spare[:n-1]
		return chunk
	}
	return make([]byte, 0, blockBytes)
}

func (s *Store) allocate() (block int64) {
	if n := len(s.free); n > 0 {
		block, s.free = s.free[n-1], s.free[:n-1]
		return block
	}
	s.blocks++
	return s.blocks - 1
}

func (s *Store) release(blocks []int64) {
	s.free = append(s.free, blocks...)
	if len(blocks) > 0 && int64(len(s.free)) == s.blocks {
		s.free, s.blocks, s.spare = nil, 0, nil
		_ = s.file.Truncate(0) // if not, the room is used again
	}
}

func (s *Store) failed(err error) error {
	return fmt.Errorf("spill a large transaction to %s: %w; make room there, or set REDOLINE_DATA_DIR to a writable folder "+
		"on a larger disk, and start again: the transaction will be read anew", s.dir, err)
}
