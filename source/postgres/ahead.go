package postgres

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pglogrepl"
)

// maxBacklog bounds the memory of the frames that are read ahead, of which each takes frameBytes besides its message.
const (
	maxBacklog = 32 << 20
	frameBytes = 64
)

var errFarBehind = errors.New("the source is too far behind to tell whether the row has kept its key")

// A backlog is the frames that have been received before their turn.
type backlog struct {
	frames []frame
	bytes  int
	// first is the number of frames[0], counted from the session's start.
	first int
	// reached is a place before which all commits have been received.
	reached lsn
	// departures holds what the frames say of some relations, by id.
	departures map[uint32]*departures
}

func (b *backlog) push(f frame) error {
	f.message = bytes.Clone(f.message)
	b.frames = append(b.frames, f)
	b.bytes += len(f.message) + frameBytes
	b.reached = max(b.reached, f.reached)
	if f.kind() != pglogrepl.MessageTypeCommit {
		return nil
	}
	var commit pglogrepl.CommitMessage
	err := commit.Decode(f.message[1:])
	b.reached = max(b.reached, commit.TransactionEndLSN)
	return err
}

func (b *backlog) pop() (f frame, ok bool) {
	if len(b.frames) == 0 {
		b.departures = nil
		return f, false
	}
	f = b.frames[0]
	b.frames[0] = frame{}
	b.frames = b.frames[1:]
	b.bytes -= len(f.message) + frameBytes
	b.first++
	return f, true
}

// readAhead fills the backlog with all commits before a place.
func (w *wire) readAhead(ctx context.Context, until lsn) error {
	if w.conn == nil {
		return errors.New("the stream has broken off")
	}
	for w.ahead.reached < until {
		if w.ahead.bytes > maxBacklog {
			return errFarBehind
		}
		f, err := w.read(ctx)
		switch {
		case err != nil:
		case f.isTick():
			w.told = time.Time{} // the next tick asks how far the server has come
		default:
			err = w.ahead.push(f)
		}
		if err != nil {
			w.close() // the next session gets these frames again
			return err
		}
	}
	return nil
}
