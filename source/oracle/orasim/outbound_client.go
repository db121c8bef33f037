package orasim

import (
	"bytes"
	"slices"
)

// An Attachment is a client's session with an outbound server.
type Attachment struct {
	server        *Outbound
	sent          []byte
	inTransaction bool // some of one has been sent
	due           bool // the batch has ended
}

// AttachOutbound starts a stream above a position, or with none above the processed
// low watermark. As Oracle may, it takes that position for processed.
func (db *DB) AttachOutbound(name string, position []byte) (*Attachment, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	o, err := db.outboundNamed(name)
	if err == nil {
		err = o.failure(OutboundAttach)
	}
	switch {
	case err != nil:
		return nil, err
	case o.client != nil:
		return nil, refuse(26812, "An active session currently attached to XStream server %q", name)
	case len(position) == 0:
		position = when(o.processed != nil, o.processed, OutboundPosition(o.start))
	case len(position) != len(OutboundPosition(0)), bytes.Compare(position, o.processed) < 0, commitOf(position) < o.start:
		return nil, refuse(21560, "argument last_position is null, invalid, or out of range")
	default:
		o.processed = bytes.Clone(position)
	}
	o.client = &Attachment{server: o, sent: bytes.Clone(position)}
	return o.client, nil
}

// call runs a step of an attachment. An error ends it.
func (a *Attachment) call(kind OutboundCall, step func() error) (err error) {
	o := a.server
	o.locked(func() {
		if o.client != a {
			err = refuse(3114, "not connected to ORACLE")
			return
		}
		if err = o.failure(kind); err == nil {
			err = step()
		}
		if err != nil {
			o.client = nil
		}
	})
	return err
}

// Receive returns the next LCR, which must not be changed, or else at once ends
// a batch with the fetch low position.
func (a *Attachment) Receive() (l *LCR, low []byte, err error) {
	o, db := a.server, a.server.db
	all := &db.outbound
	err = a.call(OutboundReceive, func() error {
		// A client that reads again what it has not acknowledged gets at least as far as before.
		if bytes.Compare(a.sent, o.droppedAt) > 0 && all.dice.strikes(db.faults.DropsInFetch, 300, &db.fired.DropsInFetch) {
			o.droppedAt = a.sent
			return refuse(pick(all.dice, 3113, 26877), "the call was cut off")
		}
		if a.due {
			a.due, low = false, a.sent
			return nil
		}
		for _, next := range all.lcrs[all.above(a.sent):] {
			if commitOf(next.Position) > db.sealed { // so that no lower commit can follow
				db.sealed = db.scn
			}
			a.sent = next.Position
			if next.Command == "COMMIT" && !a.inTransaction ||
				next.Command != "COMMIT" && len(o.schemas) > 0 && !slices.Contains(o.schemas, next.Owner) {
				continue
			}
			l, a.inTransaction = next, next.Command != "COMMIT"
			a.due = !a.inTransaction && all.dice.oneIn(20)
			return nil
		}
		db.sealed = db.scn
		low = OutboundPosition(db.scn + 1)
		return nil
	})
	return l, low, err
}

// Acknowledge sets the processed low watermark.
func (a *Attachment) Acknowledge(position []byte) error {
	return a.call(OutboundAcknowledge, func() error {
		if bytes.Compare(position, a.server.processed) < 0 {
			return refuse(26876, "the processed low watermark must not be lowered")
		}
		a.server.processed = bytes.Clone(position)
		return nil
	})
}

// Detach frees the server for another client.
func (a *Attachment) Detach() {
	o := a.server
	o.locked(func() { o.client = when(o.client == a, nil, o.client) })
}
