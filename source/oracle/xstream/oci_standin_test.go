//go:build xstream

package xstream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source/oracle/orasim"
)

var buildDir string

func TestMain(m *testing.M) {
	m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}

var buildStandIn = sync.OnceValues(func() (path string, err error) {
	buildDir, err = os.MkdirTemp("", "redoline-oci-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "libclntsh.so")
	compile := exec.Command("cc", "-shared", "-fPIC", "-pthread", "-Wall", "-o", path, "testdata/libclntsh.c")
	if out, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compile the stand-in for Oracle's library: %w\n%s", err, out)
	}
	loaded, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return "", err
	}
	var serve func(callback uintptr)
	purego.RegisterLibFunc(&serve, loaded, "StandInServer")
	serve(purego.NewCallback(standIn.answer))
	return path, nil
})

// standInFor returns the path of a client library that leads to db. It fails the test if a rule is broken.
func standInFor(t *testing.T, db *orasim.DB) string {
	path, err := buildStandIn()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("REDOLINE_TEST_REQUIRE") != "1" {
		t.Skip("a C compiler is not installed; install gcc or clang as cc")
	}
	check(t, err)
	standIn.Lock()
	defer standIn.Unlock()
	standIn.db = db
	t.Cleanup(func() {
		if broken := standIn.violations(); broken != "" {
			t.Errorf("the library's rules were broken: %s", broken)
		}
	})
	return path
}

// attacherOf reaches a simulated server through the binding and the stand-in.
func attacherOf(t *testing.T, db *orasim.DB, a address) attacher {
	a.library = standInFor(t, db)
	attach, err := loadLibrary(a)
	check(t, err)
	return attach
}

// standIn is the network behind the library. It serves one test at a time.
var standIn wire

type wire struct {
	sync.Mutex
	db     *orasim.DB
	links  []*link
	broken []string
}

type link struct {
	*orasim.Attachment
	pending []byte
}

func (w *wire) violations() string {
	w.Lock()
	defer w.Unlock()
	defer func() { w.broken = nil }()
	return strings.Join(w.broken, "; ")
}

func (w *wire) answer(what, number int64, start *byte, size int64) int64 {
	const login, attach, receive, fetch, acknowledge, hangUp, violation = 0, 1, 2, 3, 4, 5, 6
	w.Lock()
	defer w.Unlock()
	data := view(start, uint32(size))
	var l *link
	if number > 0 {
		l = w.links[number-1]
	}
	var err error
	switch what {
	case login:
		if !strings.HasSuffix(string(data), "(SERVICE_NAME=SIM)))\nredoline\n"+password) {
			return -1017
		}
		w.links = append(w.links, &link{})
		return int64(len(w.links))
	case attach:
		name, position, _ := bytes.Cut(data, []byte("\n"))
		l.Attachment, err = w.db.AttachOutbound(string(name), position)
	case receive:
		var sent *orasim.LCR
		sent, l.pending, err = l.Receive()
		if sent != nil {
			l.pending = encode(sent)
		} else {
			time.Sleep(idleTimeout)
		}
		if err == nil {
			return int64(len(l.pending))
		}
	case fetch:
		copy(data, l.pending)
	case acknowledge:
		err = l.Acknowledge(data)
	case hangUp:
		if l.Attachment != nil {
			l.Detach()
		}
	case violation:
		w.broken = append(w.broken, string(data))
	}
	return -int64(oracle.Code(err))
}

// encode writes the fields of a record, in the order that the library's source lists them.
func encode(l *orasim.LCR) (b []byte) {
	put := func(fields ...any) {
		for _, f := range fields {
			var data []byte
			switch f := f.(type) {
			case string:
				data = []byte(f)
			case int:
				data = binary.NativeEndian.AppendUint64(nil, uint64(f))
			default:
				data, _ = binary.Append(nil, binary.NativeEndian, f)
			}
			b = append(binary.NativeEndian.AppendUint64(b, uint64(len(data))), data...)
			b = append(b, make([]byte, -len(b)&7)...)
		}
	}
	put(map[bool]int{false: 3, true: 4}[l.DDL], l.Database, l.Command, l.Owner, l.Object, l.Transaction, l.Time, l.Position,
		l.Statement, l.User, l.LOB, l.Offset, l.Amount, len(l.Attributes), len(l.Old), len(l.New), len(l.Chunks))
	for _, list := range [][]orasim.LCRColumn{l.Attributes, l.Old, l.New, l.Chunks} {
		for _, c := range list {
			put(c.Name, int(c.Type), int(c.Charset), c.Flags, map[bool]int{true: 1}[c.Null])
			if c.Fields != nil {
				put(c.Fields)
			} else {
				put(c.Data)
			}
		}
	}
	return b
}
