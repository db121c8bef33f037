package publish

import "time"

const (
	// Up to calmRate records a second, a commit waits for nothing but the one before it.
	// From there its interval grows, to longestInterval at busyRate.
	calmRate, busyRate = 4_000, 10_000
	longestInterval    = 25 * time.Millisecond
	// rateWindow is over how long the rate is taken, so that one large transaction hardly counts.
	rateWindow = 250 * time.Millisecond
)

// A pace spaces the commits out under heavy load. Each costs the source, the brokers and the sinks as much as hundreds of rows.
type pace struct {
	// began is when the last commit did, and interval how long after that the next may.
	began    time.Time
	interval time.Duration
	// records counts those since a time.
	records int
	since   time.Time
}

// next returns when the next commit may begin.
func (p *pace) next() time.Time { return p.began.Add(p.interval) }

// begin takes note of a commit.
func (p *pace) begin(now time.Time, records int) {
	p.began = now
	p.records += records
	window := now.Sub(p.since)
	if window < rateWindow {
		return
	}
	rate := float64(p.records) / window.Seconds()
	load := (rate - calmRate) / (busyRate - calmRate)
	p.interval = time.Duration(min(max(load, 0), 1) * float64(longestInterval))
	p.records, p.since = 0, now
}
