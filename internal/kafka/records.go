package kafka

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// A bad record is one that cannot be decoded.
//
//   - On the DDL or checkpoint topic it is a permanent error, as all that
//     follows depends on it.
//   - On the control topic it is passed over and reported. Anyone may write
//     there, and the topic keeps it for ever.

// DecodeDDL reads a record of the DDL topic. Its error is permanent.
func DecodeDDL(r *kgo.Record) (*event.DDL, error) {
	e, err := event.ReadDDL(r)
	return e, retry.Permanent(err)
}

// NextCheckpoint gives a reader the next record of the checkpoint topic. It returns the outline of
// its checkpoint, or nil if that is not known. Its error is permanent.
func NextCheckpoint(checkpoints *event.CheckpointReader, r *kgo.Record) (*event.Checkpoint, error) {
	known, err := checkpoints.Add(r)
	if err != nil || !known {
		return nil, retry.Permanent(err)
	}
	c, err := checkpoints.Outline()
	return c, retry.Permanent(err)
}

// VisitDDL returns a Visitor of the DDL topic.
func VisitDDL(visit func(*event.DDL)) Visitor {
	return func(r *kgo.Record) error {
		e, err := DecodeDDL(r)
		if err != nil {
			return err
		}
		visit(e)
		return nil
	}
}

// VisitControls returns a Visitor of the control topic, which never fails. It
// tells passOver of each bad record: see Unreadable.Add and WarnUnreadable.
func VisitControls(visit func(c *event.Control, offset int64), passOver func(error)) Visitor {
	return func(r *kgo.Record) error {
		control, err := event.ReadControl(r)
		if err != nil {
			passOver(err)
			return nil
		}
		visit(control, r.Offset)
		return nil
	}
}

// CheckHistoryStart returns a permanent error unless the DDL topic still has its first record.
func CheckHistoryStart(p event.Prefix, start int64) error {
	if start == 0 {
		return nil
	}
	return retry.Permanent(fmt.Errorf("topic %s has lost its first %d records, and the schema history with them; "+
		"it needs retention.ms=-1. Start afresh under another REDOLINE_PREFIX", p.DDL(), start))
}
