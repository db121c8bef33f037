package logminer

import (
	"time"

	"github.com/redoline/redoline/source"
)

// A pacer decides how long a reader that has caught up waits for its next look at the database.
type pacer struct {
	interval time.Duration
	// last and previous are the clock's readings at the last two looks.
	last, previous reading
	// hadCommits is set if a transaction has been published since the last pause.
	hadCommits bool
}

func (p *pacer) look(scn source.SCN) {
	p.previous = p.last
	p.last = reading{scn, time.Now()}
}

// isIdle reports whether the clock has only moved by being read.
func (p *pacer) isIdle() bool { return p.last.scn == p.previous.scn+1 }

// pause is the interval if there were no commits. After commits it is nothing,
// unless a transaction is open: the next pass reads all redo since that began
// once more, so it waits until there is twice as much that is new.
func (p *pacer) pause(oldestOpen source.SCN) time.Duration {
	if !p.hadCommits {
		return p.interval
	}
	p.hadCommits = false
	if oldestOpen >= p.last.scn {
		return 0
	}
	perSCN := float64(p.last.at.Sub(p.previous.at)) / float64(max(p.last.scn-p.previous.scn, 1))
	age := perSCN * float64(p.last.scn-oldestOpen)
	wait := 2*age - float64(time.Since(p.last.at))
	return time.Duration(min(max(wait, 0), float64(p.interval)))
}
