package status

import "time"

// rateSpan is the time over which a rate is taken. A sink tells its offsets only once a second.
const rateSpan = 6 * time.Second

// rates holds what each sink had applied at its recent looks, oldest first.
type rates map[string][]look

type look struct {
	time    time.Time
	applied map[int64]int64 // by table
}

// measure sets the Rate of each table that has been seen before. It forgets a sink that is not among them.
func (r *rates) measure(all []*Status) {
	next := rates{}
	for _, s := range all {
		looks := (*r)[s.Sink]
		for len(looks) > 1 && s.Time.Sub(looks[1].time) >= rateSpan {
			looks = looks[1:]
		}
		now := look{s.Time, map[int64]int64{}}
		for i, t := range s.Tables {
			now.applied[t.ID] = t.Published - t.Behind
			s.Tables[i].Rate = now.rateSince(looks, t.ID)
		}
		next[s.Sink] = append(looks, now)
	}
	*r = next
}

// rateSince returns a table's rate since the oldest of some looks that has it, or nil if none does.
func (now look) rateSince(looks []look, id int64) *float64 {
	for _, earlier := range looks {
		applied, seen := earlier.applied[id]
		if seen && earlier.time.Before(now.time) {
			gained := max(0, now.applied[id]-applied)
			seconds := now.time.Sub(earlier.time).Seconds()
			return new(toTenths(float64(gained) / seconds))
		}
	}
	return nil
}
