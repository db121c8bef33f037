package postgres

import (
	"maps"
	"reflect"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/internal/chain"
)

func TestADeltaHoldsOnlyTheStampsThatHaveChanged(t *testing.T) {
	at := position{Format: positionFormat, surveyed: surveyed{Tables: map[uint32]stamp{}}}
	for oid := range uint32(500) {
		at.Tables[oid] = stamp{File: oid, Resync: "why"}
	}
	var written chain.Chain
	var reader event.CheckpointReader
	for i, change := range []func(){
		func() {},
		func() { at.Next++ },
		func() { at.Tables = maps.Clone(at.Tables) },
		func() { at.restamp(7, func(s *stamp) { *s = stamp{File: 9} }) },
		func() { at.resyncLater(900, "it is new") },
		func() { at.Tables = maps.Clone(at.Tables); delete(at.Tables, 8) },
	} {
		change()
		longer, r, err := written.Append("p", chain.Draft{ReaderPosition: new(at)})
		if err != nil || i > 0 && len(r.Value) > 200 {
			t.Fatalf("change %d: %v, %s", i, err, r.Value)
		}
		written = longer
		if known, err := reader.Add(r); !known {
			t.Fatalf("change %d is not known: %v", i, err)
		}
		c, err := reader.Checkpoint()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := parsePosition(c.Position); err != nil || !reflect.DeepEqual(got, at) {
			t.Fatalf("after change %d the position is %s, %v", i, c.Position, err)
		}
	}
}
