package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestSecondProcessAttachesUntilTheOwnerDies(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		owner := spawn(t, dir)
		s := open(t, both(dir))
		if s.Owner() || !slices.Equal(s.Brokers, owner.Brokers) || s.RegistryURL != owner.RegistryURL {
			t.Fatalf("got %v and %s, owner %t; want to attach to %v and %s",
				s.Brokers, s.RegistryURL, s.Owner(), owner.Brokers, owner.RegistryURL)
		}
		check(t, open(t, both(dir)).Close())
		check(t, connect(t, s.Brokers).Ping(t.Context()))
		select {
		case <-s.Lost():
			t.Fatal("lost an owner that lives")
		default:
		}
		owner.kill()
		<-s.Lost()
	}
	if !open(t, both(dir)).Owner() {
		t.Error("attached to a killed owner")
	}
}

func TestStaleNoteIsIgnoredWhileTheNextOwnerStarts(t *testing.T) {
	dir := t.TempDir()
	spawn(t, dir).kill()
	starting := flock.New(folderIn(dir).ownerLock())
	check(t, starting.Lock())

	ctx, cancel := context.WithTimeout(t.Context(), 4*pollInterval)
	defer cancel()
	if s, err := Open(ctx, both(dir)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Open = %v, %v; want it to wait", s, err)
	}

	time.AfterFunc(2*pollInterval, func() { _ = starting.Close() })
	if !open(t, both(dir)).Owner() {
		t.Error("did not take over from an owner that gave up")
	}
}

func TestSimultaneousOpensAgreeOnOneOwner(t *testing.T) {
	dir := t.TempDir()
	spawn(t, dir).kill()
	const n = 6
	opened := make(chan *Servers)
	for range n {
		go func() {
			s, err := Open(t.Context(), both(dir))
			if err != nil {
				t.Error(err)
			}
			opened <- s
		}()
	}
	owners, addresses := 0, map[string]bool{}
	for range n {
		if s := <-opened; s != nil {
			defer s.Close()
			addresses[s.Brokers[0]] = true
			if s.Owner() {
				owners++
			}
		}
	}
	if owners != 1 || len(addresses) != 1 {
		t.Errorf("%d owners at %v, want one", owners, addresses)
	}
}

func TestOnlyWhatIsWantedIsCreated(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	open(t, Options{Dir: dir})
	if _, err := os.Stat(dir); Exists(dir) || err == nil {
		t.Fatal("the folder was created though no server was wanted")
	}

	s := open(t, Options{Dir: dir, Registry: true})
	if Exists(dir) || s.Brokers != nil {
		t.Error("got a broker with the registry")
	}
	if _, err := Open(t.Context(), both(dir)); err == nil || !strings.Contains(err.Error(), "REDOLINE_KAFKA_BROKERS") {
		t.Errorf("attaching to an owner without a broker: %v; want the setting named", err)
	}
	check(t, s.Close())

	if s := open(t, Options{Dir: dir, Broker: true}); !Exists(dir) || s.RegistryURL != "" {
		t.Errorf("Exists = %t, registry = %q; want a broker alone", Exists(dir), s.RegistryURL)
	}
}

func TestDataIsClosedToOtherUsers(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(string(folderIn(dir)), 0o755))
	open(t, both(dir))
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, e := range entries {
		info, err := e.Info()
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", e.Name(), info.Mode())
		}
	}
}

func TestUnreadableDataIsRefusedByName(t *testing.T) {
	tests := []struct{ file, content, want string }{
		{"registry.jsonl", `{"format":2}` + "\n", "has format 2"},
		{"registry.jsonl", "nonsense\n", "line 1"},
		{"registry.jsonl",
			`{"format":1,"method":"POST","target":"/subjects/s/versions","body":"{\"schema\":\"\\\"int\\\"\"}","id":7}` + "\n",
			"is now answered"},
		{"commit.json", `{"format":2}`, "has format 2"},
		{"kafka/meta.json", `{"version":2}`, "has format 2"},
		{"kafka/partitions/rows-0/0.dat", strings.Repeat("x", 100), "no record batch at byte 0"},
	}
	for _, tt := range tests {
		t.Run(tt.file, func(t *testing.T) {
			dir := t.TempDir()
			check(t, open(t, both(dir)).Close())
			path := filepath.Join(string(folderIn(dir)), tt.file)
			check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			check(t, os.WriteFile(path, []byte(tt.content), 0o600))
			for range 2 { // A failed Open frees the lock.
				_, err := Open(t.Context(), both(dir))
				if err == nil || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), path) {
					t.Errorf("Open: %v; want %q and the file's name", err, tt.want)
				}
			}
		})
	}
}
