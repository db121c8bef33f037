package verify

import (
	"context"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source"
)

// To wait for a point takes longer than to read a small table. So one serves several,
// if they have not changed since. Meanwhile the source keeps old rows, and locks those tables.
const (
	pointLifetime  = 5 * time.Second
	maxPointTables = 100
	maxSmallRows   = 100_000
)

// A point is an SCN at which the source is read, with a checkpoint that covers every commit up to it.
type point struct {
	scanner    source.Scanner
	scn        int64
	checkpoint *event.Checkpoint
	// pinned is set if the scanner is the point's own.
	pinned bool

	// earlier is a checkpoint from before the point was chosen, so all its rows were committed by the SCN.
	earlier *event.Checkpoint
	chosen  time.Time
	tables  int
}

// serves reports whether it can be used for one more table, of which the target then has nothing newer.
func (p *point) serves(s subject, estimate int64) bool {
	isWorn := time.Since(p.chosen) > pointLifetime || p.tables == maxPointTables
	if isWorn || estimate > maxSmallRows || s.Version > p.earlier.Version {
		return false
	}
	ends := p.earlier.Ends[s.last.Encoding.Topic]
	for partition, offset := range s.offsets {
		var limit int64
		if int(partition) < len(ends) && ends[partition] > 0 {
			limit = ends[partition] + 1 // past the marker that follows the last row
		}
		if offset > limit {
			return false
		}
	}
	return true
}

// pointFor returns a point that is not before a table's moment in the target. goal is a checkpoint that has been read.
func (v *verifier) pointFor(ctx context.Context, s subject, estimate int64, goal *event.Checkpoint) (*point, error) {
	if v.point != nil && v.point.serves(s, estimate) {
		v.point.tables++
		return v.point, nil
	}
	p := &point{scanner: v.Scanner, earlier: goal, tables: 1}
	if v.point != nil {
		p.earlier = v.point.checkpoint
	}
	v.leavePoint()
	v.point = p
	err := v.settle(ctx, p)
	p.chosen = time.Now()
	return p, err
}

// settle gives a point its SCN and checkpoint.
func (v *verifier) settle(ctx context.Context, p *point) (err error) {
	pinner, ok := v.Scanner.(source.Pinner)
	if !ok {
		p.scn, p.checkpoint, err = v.consistentPoint(ctx)
		return err
	}
	pinned, err := pinner.Pin(ctx)
	if err != nil {
		return err
	}
	p.scanner, p.pinned = pinned, true
	p.scn, p.checkpoint, err = v.pinnedPoint(ctx, pinned)
	return err
}

func (v *verifier) leavePoint() {
	if v.point != nil && v.point.pinned {
		v.point.scanner.Close()
	}
	v.point = nil
}
