package postgres

import (
	"encoding/binary"
	"io"
	"sync"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A feedback tells the server what Kafka has. It does so as soon as that is known, even while the reader is busy.
type feedback struct {
	mu sync.Mutex
	// session is nil between two, and timeline is its server's.
	session  io.Writer
	timeline int32
	// stored is the place that Kafka has, and received that of the session's last keepalive.
	stored   logPlace
	received lsn
}

func (f *feedback) attach(session io.Writer, timeline int32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session = session
	f.timeline = timeline
	f.received = 0
}

func (f *feedback) detach() { f.attach(nil, 0) }

func (f *feedback) receive(at lsn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.received = at
}

func (f *feedback) store(at logPlace) {
	f.mu.Lock()
	f.stored = at
	f.mu.Unlock()
	_ = f.send(false) // the reader notices a broken session
}

// send confirms the slot, and at once takes back its claim to have flushed anything. The slot stays where
// it is, but the server then passes us over when it picks its synchronous standbys, so no commit waits
// for Kafka while a real standby is there. A server that shuts down waits only for what we have received.
func (f *feedback) send(ask bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.session == nil {
		return nil
	}
	var confirmed lsn
	if f.stored.Timeline == f.timeline { // a place on an earlier one may lie beyond where this one branched off
		confirmed = f.stored.Next
	}
	messages := appendStatus(nil, confirmed, confirmed, false)
	messages = appendStatus(messages, max(f.received, confirmed), 0, ask)
	_, err := f.session.Write(messages)
	return err
}

// postgresEpoch is where the protocol's clock begins.
var postgresEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// appendStatus adds a standby status update. Those of pglogrepl cannot say that nothing is flushed.
func appendStatus(messages []byte, written, flushed lsn, ask bool) []byte {
	status, _ := binary.Append([]byte{pglogrepl.StandbyStatusUpdateByteID}, binary.BigEndian, struct { // its size is fixed
		Written, Flushed, Applied lsn
		Micros                    int64
		Ask                       bool
	}{written, flushed, flushed, time.Since(postgresEpoch).Microseconds(), ask})
	messages, _ = (&pgproto3.CopyData{Data: status}).Encode(messages) // it is never too long
	return messages
}
