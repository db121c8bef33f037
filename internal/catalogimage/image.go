// Package catalogimage spares a start the reading of the whole DDL topic.
//
// An image is a copy of those of the topic's events that later ones have not
// superseded. Whoever takes its events, and then the topic's from Next on, finds
// each table as all events would have left it.
//
// Nothing depends on an image. One that is missing, damaged, or of other topics
// is passed over, and the DDL topic is then read from its start.
package catalogimage

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// MinSaving is the fewest events that an image must spare its readers, to be worth saving.
const MinSaving = 250

// An Image stands for the DDL topic up to its last event. The zero value stands for none of it.
type Image struct {
	// Events are oldest first.
	Events []Event
	// Omitted holds, by table id, the highest version that is left out.
	Omitted map[int64]int64
	// OmitsColumns is set if a table has had columns that none of the Events shows.
	OmitsColumns bool
}

// An Event is a DDL event, with its record as the DDL topic has it.
type Event struct {
	*event.DDL
	Record *kgo.Record
}

// Next returns the offset of the DDL topic from which to read on.
func (im Image) Next() int64 {
	if len(im.Events) == 0 {
		return 0
	}
	return im.Events[len(im.Events)-1].Record.Offset + 1
}

// History returns the events without their records.
func (im Image) History() []*event.DDL {
	history := make([]*event.DDL, len(im.Events))
	for i, e := range im.Events {
		history[i] = e.DDL
	}
	return history
}

// Without returns the image without the events of some versions.
func (im Image) Without(versions map[int64]bool) Image {
	thinned := Image{Omitted: map[int64]int64{}, OmitsColumns: im.OmitsColumns}
	maps.Copy(thinned.Omitted, im.Omitted)
	for _, e := range im.Events {
		if versions[e.Version] {
			thinned.Omitted[e.TableID] = max(thinned.Omitted[e.TableID], e.Version)
		} else {
			thinned.Events = append(thinned.Events, e)
		}
	}
	return thinned
}

// For returns the part of the image that suits a reader which needs each table's events
// from some version on, as a sink does. It ends before the first such event that is left out.
func (im Image) For(needsFrom func(table int64) int64) Image {
	var upTo int64
	seen := map[int64]bool{}
	for _, e := range im.Events {
		if seen[e.TableID] {
			continue
		}
		seen[e.TableID] = true
		needed := max(needsFrom(e.TableID), e.Version) // no image leaves out a table's first event
		if needed <= im.Omitted[e.TableID] && (upTo == 0 || needed < upTo) {
			upTo = needed
		}
	}
	if upTo != 0 {
		im.Events = slices.DeleteFunc(slices.Clone(im.Events), func(e Event) bool { return e.Version > upTo })
	}
	return im
}
