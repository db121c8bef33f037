package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
)

func (s *stream) health(v *survey) *event.Health {
	h := &event.Health{Mined: s.mined, Facts: map[string]string{"LSN": s.wire.from.Next.String(), "SLOT": s.slot.name}}
	if !s.wire.open {
		h.Mined = time.Now()
	}
	if v.slot != nil {
		h.Facts["SLOT_KEEPS_BYTES"] = strconv.FormatInt(v.slot.behind, 10)
		if v.slot.room >= 0 && v.slot.room < v.slot.behind {
			h.Warnings = append(h.Warnings, fmt.Sprintf("the slot %s is lost after %d MiB more of log; raise max_slot_wal_keep_size",
				s.slot.name, v.slot.room>>20))
		}
	}
	var unpublished []string
	for _, t := range v.tables {
		if t.Member == 0 && s.captured.table(t.oid) == nil {
			unpublished = append(unpublished, t.def.Name.String())
		}
	}
	slices.Sort(unpublished)
	if unpublished != nil {
		h.Warnings = append(h.Warnings, "not in the publication "+s.db.publication+", and so not replicated: "+report.List(unpublished))
	}
	return h
}
