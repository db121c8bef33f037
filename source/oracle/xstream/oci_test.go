//go:build xstream

package xstream

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// The other tests pass only if the binding keeps the rules. This one shows that they would notice.
func TestTheStandInEnforcesTheRules(t *testing.T) {
	var low [maxPositionBytes]byte
	receive := func(s *session) (record handle) {
		s.OCIXStreamOutLCRReceive(s.service, s.errs, &record, new(uint8), new(uint64), &low[0], new(uint16), 0)
		return record
	}
	columns := func(s *session, record handle, capacity uint16) {
		o := &s.out
		o.reserve(10)
		s.OCILCRRowColumnInfoGet(s.service, s.errs, newSide, new(uint16), &o.names[0], &o.nameLengths[0], &o.codes[0], &o.values[0],
			&o.indicators[0], &o.lengths[0], &o.forms[0], &o.flags[0], &o.charsets[0], record, capacity, newOnly)
	}
	drain := func(s *session) {
		for s.chunk(&lcr{}) {
		}
	}
	tests := map[string]func(*testing.T, *session){
		"detach comes during a batch":         func(_ *testing.T, s *session) { receive(s); s.OCIXStreamOutDetach(s.service, s.errs, 0) },
		"receive comes before the last chunk": func(_ *testing.T, s *session) { receive(s); receive(s) },
		"the arrays are too small":            func(_ *testing.T, s *session) { columns(s, receive(s), 0) },
		"illegal attribute": func(_ *testing.T, s *session) {
			s.set(s.service, serviceHandle, attrAckInterval, unsafe.Pointer(new(uint32(1))), 0)
		},
		"a mode is wrong": func(_ *testing.T, s *session) {
			s.OCILCRRowColumnInfoGet(s.service, s.errs, oldSide, new(uint16),
				nil, nil, nil, nil, nil, nil, nil, nil, nil, receive(s), 0, newOnly)
		},
		"the watermark falls": func(t *testing.T, s *session) {
			check(t, s.acknowledge(orasim.OutboundPosition(9_000_001)))
			wantError(t, s.acknowledge(orasim.OutboundPosition(9_000_000)), "ORA-26876")
		},
		"a call comes from another thread": func(_ *testing.T, s *session) {
			done := make(chan handle)
			go func() { done <- receive(s) }()
			<-done
		},
		"a record is used after the next receive": func(t *testing.T, s *session) {
			record := receive(s)
			columns(s, record, 10)
			name := view(s.out.names[0], s.out.nameLengths[0])
			before := string(name)
			drain(s)
			receive(s)
			if before != "ID" || string(name) != "\xdb\xdb" {
				t.Errorf("a column's name is %q, and after the next receive %q", before, name)
			}
			columns(s, record, 10)
		},
	}
	for rule, breakIt := range tests {
		t.Run(rule, func(t *testing.T) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			w := newWorld(t, orasim.Options{})
			from := origin{scn: source.SCN(w.db.SCN() + 1), version: 2}
			w.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.T", orasim.Values{"ID": "1", "BODY": "text"}) })
			a, err := w.reader(0).attach(from)
			check(t, err)
			breakIt(t, a.(*session))
			a.(*session).inBatch = true // so that it just hangs up
			a.(*session).err = fmt.Errorf("a rule is broken")
			a.detach()
			if got := standIn.violations(); got != rule {
				t.Errorf("the library reported %q", got)
			}
		})
	}
}

// The handlers of the stand-in would end the process.
func TestSignalsStillReachGo(t *testing.T) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	try := func() {
		check(t, syscall.Kill(os.Getpid(), syscall.SIGINT))
		<-interrupts
		defer func() {
			if _, ok := recover().(runtime.Error); !ok {
				t.Error("a nil pointer has not led to a panic")
			}
		}()
		var nowhere *session
		t.Log(nowhere.inBatch)
	}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	a, err := newWorld(t, orasim.Options{}).reader(0).attach(origin{})
	check(t, err)
	try()
	a.detach()
	try()
}

func TestOnlyAnEmptyBatchMovesThePosition(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w := newWorld(t, orasim.Options{})
	from := origin{scn: source.SCN(w.db.SCN() + 1), version: 2}
	w.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.T", orasim.Values{"ID": "1"}) })
	a, err := w.reader(0).attach(from)
	check(t, err)
	defer a.detach()
	var ends []lcrID
	for len(ends) < 2 {
		l, err := a.next()
		check(t, err)
		if l.command == cmdEndOfBatch {
			ends = append(ends, l.position)
		}
	}
	if ends[0] != nil || ends[1] == nil {
		t.Errorf("the batch with the insert ends at %x, and the empty one at %x", ends[0], ends[1])
	}
}

func TestNewLoadsTheLibraryThatTheURLNames(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	const url = "oracle+xstream://redoline:wrong-secret@127.0.0.1/SIM?server=out&library="
	_, err := New(Config{URL: url + t.TempDir() + "/libclntsh.so"})
	wantError(t, err, "libclntsh.so", "install Instant Client")

	r, err := New(Config{URL: url + standInFor(t, w.db), Log: w.log})
	check(t, err)
	r.connector = w.db
	_, err = newClient(t, w, r).tryRead()
	wantError(t, err, "OCISessionBegin: ORA-01017", "check the user and password")
	if text := fmt.Sprint(err, w.logged.String(), r.config); strings.Contains(text, "wrong-secret") {
		t.Errorf("the password shows in %s", text)
	}
}

func TestTheWidestTableFitsTheArrays(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	spec, values := orasim.Spec{}, orasim.Values{}
	for i := range 1000 {
		name := fmt.Sprint("C", i)
		spec.Columns, values[name] = append(spec.Columns, orasim.Column{Name: name, Type: orasim.Integer}), fmt.Sprint(i)
	}
	w.ddl(w.db.CreateTable("APP.WIDE", spec))
	c := w.started()
	w.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.WIDE", values) })
	if got := c.read().String(); !strings.HasPrefix(got, "WIDE c [] [0 1 2 ") || !strings.HasSuffix(got, " 998 999]") {
		t.Errorf("got %s", got)
	}
}
