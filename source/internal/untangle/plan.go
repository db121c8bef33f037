package untangle

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/spill"
)

// An order says what becomes of a step that is not simply passed on in its place.
type order struct {
	// at is the offset of the step at which the order is carried out. That is
	// step itself, or else a later one that step is to follow.
	at, step int64
	action   action
}

type action byte

const (
	passPlain action = iota
	passTransient
	passAmbiguous
	passUnsure
	// holdBack leaves a step for a later order.
	holdBack
)

// addTo enters the order in a plan, which sorts it by at. The order for the
// step at that offset comes before those for the steps that follow it.
func (o order) addTo(plan *spill.Sorter) error {
	var entry [18]byte
	binary.BigEndian.PutUint64(entry[:], uint64(o.at))
	if o.step != o.at {
		entry[8] = 1
	}
	binary.BigEndian.PutUint64(entry[9:], uint64(o.step))
	entry[17] = byte(o.action)
	return plan.Add(entry[:])
}

func decodeOrder(entry []byte) order {
	return order{
		at:     int64(binary.BigEndian.Uint64(entry)),
		step:   int64(binary.BigEndian.Uint64(entry[9:])),
		action: action(entry[17]),
	}
}

// plan follows the history of each key, and gives the orders for its steps.
func (q *queue) plan(plan *spill.Sorter) error {
	byKey := q.store.Sorter()
	defer byKey.Close()
	if err := q.sortByKey(byKey); err != nil {
		return err
	}
	var key []byte
	var h history
	var released releasedOrder
	for entry, err := range byKey.Sorted() {
		if err != nil {
			return err
		}
		end := keyStart + binary.BigEndian.Uint32(entry[8:])
		at := int64(binary.BigEndian.Uint64(entry[end:]))
		step := q.decode(entry[end+8:])
		if !bytes.Equal(key, entry[:end]) {
			released.compare(&h)
			if err := h.giveOrders(plan); err != nil {
				return err
			}
			key = append(key[:0], entry[:end]...)
			h.begin(q.tableOf(step))
			released.begin()
		}
		released.add(at, &step)
		h.add(at, &step)
	}
	released.compare(&h)
	return h.giveOrders(plan)
}

// keyStart is the length of a key's hash and size, which come before it.
const keyStart = 12

// sortByKey enters each step of a tangled table behind its key and offset.
func (q *queue) sortByKey(byKey *spill.Sorter) error {
	seed := maphash.MakeSeed() // the order of keys has no bearing on the plan
	for steps := q.log.Entries(0, q.log.Size()); steps.Offset() < q.log.Size(); {
		at := steps.Offset()
		entry, err := steps.Next()
		if err != nil {
			return err
		}
		s := q.decode(entry)
		t := q.tableOf(s)
		if !t.tangled || s.Problem != nil {
			continue
		}
		row := s.Row.Before
		if s.Row.Op == schema.Insert {
			row = s.Row.After
		}
		entry = spill.AppendNumbers(append(q.scratch[:0], make([]byte, keyStart)...), int64(t.place))
		for _, id := range t.Key {
			i := t.Index(id)
			entry = spill.AppendTexts(append(entry, byte(row[i].State)), t.Columns[i].Type.TrimScale(row[i].Text))
		}
		binary.BigEndian.PutUint64(entry, maphash.Bytes(seed, entry[keyStart:]))
		binary.BigEndian.PutUint32(entry[8:], uint32(len(entry)-keyStart))

		digestLarge(t.Table, s.Row.Before)
		digestLarge(t.Table, s.Row.After)
		q.scratch = q.encode(binary.BigEndian.AppendUint64(entry, uint64(at)), s)
		if err := byKey.Add(q.scratch); err != nil {
			return err
		}
	}
	return nil
}

// digestLarge shortens the values that may be huge, as a merge holds an entry of each run.
func digestLarge(t *schema.Table, row schema.Row) {
	for i, v := range row {
		if len(v.Text) >= sha256.Size && t.Columns[i].Type.IsLarge() {
			digest := sha256.Sum256([]byte(v.Text))
			row[i].Text = string(digest[:])
		}
	}
}
