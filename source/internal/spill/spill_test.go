package spill

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func randomBytes(random *rand.ChaCha8, n int) []byte {
	b := make([]byte, n)
	_, _ = random.Read(b)
	return b
}

func checkContent(t *testing.T, l *Log, want []byte) {
	t.Helper()
	if got, err := io.ReadAll(io.NewSectionReader(l, 0, l.Size())); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes (%v), which are not the %d that were kept", len(got), err, len(want))
	}
}

func TestLogsKeepTheirBytesWithinTheBudget(t *testing.T) {
	const budget, longest = 3 * blockBytes, 2 * blockBytes
	source := rand.NewChaCha8([32]byte{})
	random, s := rand.New(source), New(t.TempDir(), budget)
	defer s.Close()
	logs, want := []*Log{s.Log(), s.Log(), s.Log()}, make([][]byte, 3)
	for range 400 {
		i := random.IntN(len(logs))
		if random.IntN(4) == 0 {
			want[i] = want[i][:random.IntN(len(want[i])+1)]
			logs[i].Truncate(int64(len(want[i])))
		} else {
			more := randomBytes(source, random.IntN([]int{9, longest}[random.IntN(2)]))
			want[i] = append(want[i], more...)
			if logs[i].Append(more) != nil {
				t.Fatal("Append failed")
			}
		}
		checkContent(t, logs[i], want[i])
		if s.inMemory > budget {
			t.Fatalf("%d bytes are in memory", s.inMemory)
		}
	}
	for _, l := range logs {
		l.Truncate(0)
	}
	if info, err := s.file.(*os.File).Stat(); err != nil || info.Size() != 0 || s.OnDisk() != 0 || s.inMemory != 0 {
		t.Errorf("with every log empty, the file is %+v (%v), and the store counts %d and %d bytes", info, err, s.OnDisk(), s.inMemory)
	}
}

func TestTheFileIsPrivateAndHasNoName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "spill")
	s := New(dir, 1)
	defer s.Close()
	l := s.Log()
	if err := errors.Join(l.Add([]byte("one")), l.Add([]byte("two"))); err != nil || s.OnDisk() == 0 {
		t.Fatalf("%d bytes spilled (%v)", s.OnDisk(), err)
	}
	info, err := s.file.(*os.File).Stat()
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %+v (%v), want mode 0600", info, err)
	}
	if names, err := os.ReadDir(dir); err != nil || len(names) > 0 {
		t.Errorf("the folder holds %v (%v)", names, err)
	}
}

// A smallDisk takes bytes up to an offset.
type smallDisk struct {
	file
	size int64
}

func (d *smallDisk) WriteAt(p []byte, at int64) (int, error) {
	if at+int64(len(p)) > d.size {
		return 0, syscall.ENOSPC
	}
	return d.file.WriteAt(p, at)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	dir := t.TempDir()
	s := New(dir, 3*blockBytes)
	defer s.Close()
	if err := s.open(); err != nil {
		t.Fatal(err)
	}
	disk := &smallDisk{s.file, blockBytes}
	s.file = disk

	l, want := s.Log(), randomBytes(rand.NewChaCha8([32]byte{}), 3*blockBytes)
	err := errors.Join(l.Append(want), l.Append([]byte("more")))
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), dir) || !strings.Contains(err.Error(), "REDOLINE_DATA_DIR") {
		t.Errorf("the error is %v; want the cause, the folder and the remedy", err)
	}
	checkContent(t, l, want)
	disk.size *= 9
	if l.Append([]byte("more")) != nil {
		t.Fatal("Append fails with room on the disk")
	}
	checkContent(t, l, append(want, "more"...))
}

func TestSorter(t *testing.T) {
	for _, n := range []int{0, 1, 3000} {
		source, s := rand.NewChaCha8([32]byte{}), New(t.TempDir(), 2000)
		sorter := s.Sorter()
		var got, want [][]byte
		for i := range n {
			entry := append([]byte{0, 0, 0, 0, 0, 0, 0, byte(i % 3)}, randomBytes(source, i%200)...)
			want = append(want, entry)
			if sorter.Add(entry) != nil {
				t.Fatal("Add failed")
			}
		}
		for entry, err := range sorter.Sorted() {
			got = append(got, slices.Clone(entry))
			if err != nil {
				t.Fatal(err)
			}
		}
		slices.SortFunc(want, bytes.Compare)
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%d entries come back as %d, or out of order", n, len(got))
		}
		s.Close()
	}
}
