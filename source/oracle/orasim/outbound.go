package orasim

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// outbound is the database's XStream outbound servers. Nothing is captured before the first is made.
type outbound struct {
	servers []*Outbound
	dice    dice
	open    map[*Tx]*capture
	commits uint32
	partial bool
	lcrs    []*LCR // by position
}

// An Outbound is an XStream outbound server with its capture process. It
// sends the changes of every container, with the attributes USERNAME and ROW_ID.
type Outbound struct {
	db      *DB
	name    string
	schemas []string
	// negative holds the owner and table of each negative rule.
	negative [][2]string
	// uncaptured holds the schemas whose rules the capture process has lost.
	uncaptured []string

	first, start, required int64
	processed              []byte // nil until a client has set it
	droppedAt              []byte
	client                 *Attachment
	aborted                string
	barred                 bool
	failures               map[OutboundCall][]int
}

// CreateOutbound is DBMS_XSTREAM_ADM.CREATE_OUTBOUND, for some schemas or with none for all.
func (db *DB) CreateOutbound(name string, schemas ...string) *Outbound {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.outbound.servers == nil {
		db.outbound.dice, db.outbound.open = newDice(db.scn, 7), map[*Tx]*capture{}
	}
	db.sealed = db.scn
	o := &Outbound{db: db, name: name, schemas: schemas, first: db.scn, start: db.scn, required: db.scn, failures: map[OutboundCall][]int{}}
	db.outbound.servers = append(db.outbound.servers, o)
	return o
}

func (db *DB) outboundNamed(name string) (*Outbound, error) {
	for _, o := range db.outbound.servers {
		if o.name == name {
			return o, nil
		}
	}
	return nil, refuse(26701, "Streams process %s does not exist", name)
}

// ShowNegativeRule lists a negative rule of the capture process on a table's rows.
func (o *Outbound) ShowNegativeRule(owner, table string) {
	o.locked(func() { o.negative = append(o.negative, [2]string{owner, table}) })
}

// HideCaptureRules stops listing the capture process's positive rules on a schema.
func (o *Outbound) HideCaptureRules(owner string) {
	o.locked(func() { o.uncaptured = append(o.uncaptured, owner) })
}

func (o *Outbound) locked(change func()) {
	o.db.mu.Lock()
	defer o.db.mu.Unlock()
	change()
}

// Processed returns the processed low watermark, or nil.
func (o *Outbound) Processed() (position []byte) {
	o.locked(func() { position = o.processed })
	return position
}

// Checkpoint raises REQUIRED_CHECKPOINT_SCN to the processed low watermark, and returns it.
func (o *Outbound) Checkpoint() (scn int64) {
	o.locked(func() {
		o.required = max(o.required, commitOf(o.processed))
		scn = o.required
	})
	return scn
}

// AllowFetches sends an update that only lengthens or shortens a LOB as just
// that operation, so that its value must be read from the table. It holds for every server.
func (o *Outbound) AllowFetches() { o.locked(func() { o.db.outbound.partial = true }) }

// Abort stops the capture process with an error message, or with none starts it again.
func (o *Outbound) Abort(message string) { o.locked(func() { o.aborted = message }) }

// Bar says whether sessions lack the right to call DBMS_XSTREAM_ADM.
func (o *Outbound) Bar(barred bool) { o.locked(func() { o.barred = barred }) }

// An OutboundCall is something that a client asks of an outbound server.
type OutboundCall int

// The calls that can fail.
const (
	OutboundAttach OutboundCall = iota
	OutboundReceive
	OutboundAcknowledge
)

// Fail makes the next calls of a kind fail, each with one of the ORA- codes. A code of 0 lets one pass.
func (o *Outbound) Fail(call OutboundCall, codes ...int) {
	o.locked(func() { o.failures[call] = append(o.failures[call], codes...) })
}

func (o *Outbound) failure(call OutboundCall) error {
	code := 0
	if codes := o.failures[call]; len(codes) > 0 {
		code, o.failures[call] = codes[0], codes[1:]
	}
	switch {
	case code != 0:
		return refuse(code, "failure that the test asked for")
	case o.aborted != "":
		return refuse(26914, "Unable to communicate with XStream capture process %q from outbound server %q", o.captureName(), o.name)
	}
	return nil
}

func (o *Outbound) captureName() string { return "CAP$_" + o.name + "_1" }

// OutboundPosition returns the position of an SCN, which lies before every commit at it.
func OutboundPosition(scn int64) []byte { return lcrPosition(scn, 0, scn, 0) }

// lcrPosition is of version 2: the commit's SCN and counters, then the change's.
func lcrPosition(commit int64, nthCommit uint32, scn int64, nthChange uint32) []byte {
	var b []byte
	for _, half := range [...][2]uint64{{uint64(commit), uint64(nthCommit)}, {uint64(scn), uint64(nthChange)}} {
		b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, half[0]), half[1]<<32|min(half[1], 1))
	}
	return append(b, 2)
}

func commitOf(position []byte) int64 {
	if position == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(position))
}

// above returns the index of the first LCR after a position.
func (o *outbound) above(position []byte) int {
	i, found := slices.BinarySearchFunc(o.lcrs, position, func(l *LCR, p []byte) int { return bytes.Compare(l.Position, p) })
	return when(found, i+1, i)
}
