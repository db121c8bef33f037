package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// formatDelta is the format of a Delta. An earlier release refuses it, and so never takes a stale image for the newest checkpoint.
const formatDelta = 2

// A Delta is a record of the checkpoint topic that holds what has changed since the one before.
// The whole checkpoint that deltas follow is their image.
type Delta struct {
	// Image is that image's offset, and Step counts the deltas since, from 1.
	Image int64 `json:"image"`
	Step  int   `json:"step"`
	// Patch is a JSON merge patch, as in RFC 7386.
	Patch map[string]json.RawMessage `json:"patch"`
}

type stampedDelta struct {
	Format int `json:"format"`
	Delta
}

// Record returns it as a record. With a key for each step, compaction keeps the newest image's deltas, and little else.
func (d Delta) Record(p Prefix) (*kgo.Record, error) {
	value, err := json.Marshal(stampedDelta{formatDelta, d})
	key := checkpointKey + "." + strconv.Itoa(d.Step)
	return &kgo.Record{Topic: p.Checkpoint(), Key: []byte(key), Value: value}, err
}

// A CheckpointReader puts checkpoints together from the records of their topic. The zero one is ready for use.
type CheckpointReader struct {
	// image is nil until there has been one, and after a gap. whole is what it says.
	image *kgo.Record
	whole *Checkpoint

	// step counts the deltas since. They are applied to ends, and to rest, which has all else.
	step int
	ends map[string][]int64
	rest map[string]any
}

// ImageOf returns the offset from which a CheckpointReader must read, to know the checkpoint of a record.
func ImageOf(r *kgo.Record) int64 {
	if d, ok := asDelta(r); ok {
		return d.Image
	}
	return r.Offset
}

func asDelta(r *kgo.Record) (d stampedDelta, ok bool) {
	if string(r.Key) == checkpointKey {
		return d, false
	}
	err := json.Unmarshal(r.Value, &d)
	return d, err == nil && d.Format == formatDelta && d.Step > 0
}

// Add takes the next record, and reports whether its checkpoint is known. That of a delta is not
// if the reading began after its image, or compaction has removed a record in between.
func (cr *CheckpointReader) Add(r *kgo.Record) (known bool, err error) {
	d, ok := asDelta(r)
	if !ok {
		whole, err := ReadCheckpoint(r)
		*cr = CheckpointReader{}
		if err != nil {
			return false, err
		}
		cr.image, cr.whole = r, whole
		return true, nil
	}
	if cr.image == nil || d.Image != cr.image.Offset || d.Step != cr.step+1 {
		*cr = CheckpointReader{}
		return false, nil
	}
	if err := cr.apply(d.Patch); err != nil {
		*cr = CheckpointReader{}
		return false, fmt.Errorf("%s, offset %d: %w", r.Topic, r.Offset, err)
	}
	return true, nil
}

func (cr *CheckpointReader) apply(patch map[string]json.RawMessage) error {
	if cr.step == 0 {
		if err := decodeExactly(cr.image.Value, &cr.rest); err != nil {
			return err
		}
		delete(cr.rest, "ends")
		cr.ends = map[string][]int64{}
		maps.Copy(cr.ends, cr.whole.Ends)
	}
	for name, text := range patch {
		if err := cr.applyMember(name, text); err != nil {
			return err
		}
	}
	cr.step++
	return nil
}

func (cr *CheckpointReader) applyMember(name string, text json.RawMessage) error {
	if name == "ends" {
		var moved map[string][]int64
		err := json.Unmarshal(text, &moved)
		maps.Copy(cr.ends, moved)
		return err
	}
	var change any
	err := decodeExactly(text, &change)
	applyPatch(cr.rest, map[string]any{name: change})
	return err
}

// Image returns the offset of the image that the last checkpoint rests on. Like the methods below, it needs a known one.
func (cr *CheckpointReader) Image() int64 { return cr.image.Offset }

// Checkpoint returns that of the last record.
func (cr *CheckpointReader) Checkpoint() (*Checkpoint, error) { return cr.assemble(cr.rest) }

// Outline is Checkpoint, but may leave out the Position, which is most of the work.
func (cr *CheckpointReader) Outline() (*Checkpoint, error) {
	rest := maps.Clone(cr.rest)
	delete(rest, "position")
	return cr.assemble(rest)
}

func (cr *CheckpointReader) assemble(rest map[string]any) (*Checkpoint, error) {
	if cr.step == 0 {
		return cr.whole, nil
	}
	var c Checkpoint
	text, err := json.Marshal(rest)
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, delta %d after offset %d: %w", cr.image.Topic, cr.step, cr.image.Offset, err)
	}
	c.Ends = maps.Clone(cr.ends)
	return &c, nil
}

// applyPatch changes a decoded object.
func applyPatch(object, patch map[string]any) {
	for name, change := range patch {
		switch change := change.(type) {
		case nil:
			delete(object, name)
		case map[string]any:
			inner, ok := object[name].(map[string]any)
			if !ok {
				inner = map[string]any{}
				object[name] = inner
			}
			applyPatch(inner, change)
		default:
			object[name] = change
		}
	}
}

// decodeExactly is json.Unmarshal, but takes no number through a float.
func decodeExactly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}
