package orasim

import (
	"encoding/binary"
	"math"
	"slices"
)

type xid struct {
	segment, slot uint16
	sequence      uint32
}

func (x xid) bytes() []byte {
	b := binary.LittleEndian.AppendUint16(nil, x.segment)
	b = binary.LittleEndian.AppendUint16(b, x.slot)
	return binary.LittleEndian.AppendUint32(b, x.sequence)
}

// partial returns the XID as LogMiner shows it when it cannot tell the sequence.
func (x xid) partial() xid {
	x.sequence = math.MaxUint32
	return x
}

type undoSlot struct {
	xid
	taken bool
}

// takeSlot makes XIDs as confusable as Oracle allows. It reuses the first free
// slot, and where it can it repeats an XID that is open in another container.
func (db *DB) takeSlot(c *catalog) *undoSlot {
	const segments, firstSequence = 4, 3000
	i := slices.IndexFunc(c.slots, func(s *undoSlot) bool { return !s.taken })
	if i < 0 {
		i = len(c.slots)
		c.slots = append(c.slots, &undoSlot{xid: xid{uint16(7 + i%segments), uint16(20 + i/segments), firstSequence}})
	}
	slot := c.slots[i]
	slot.taken = true
	slot.sequence++
	for _, other := range db.catalogs {
		if other == c || i >= len(other.slots) {
			continue
		}
		twin := other.slots[i]
		slot.sequence = max(slot.sequence, twin.sequence)
		if !twin.taken && slot.sequence == twin.sequence {
			slot.sequence++
		}
	}
	return slot
}
