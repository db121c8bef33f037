package snapshot

import (
	"cmp"
	"time"

	"github.com/redoline/redoline/schema"
)

// Limits bound the load that snapshots put on the database. Zero is the default.
type Limits struct {
	// Sessions is how many queries run at once: by default 4.
	Sessions int
	// RowsPerSecond is for all tables together: by default there is no limit.
	RowsPerSecond int
	// ChunkRows is the most rows that one query reads: by default 50,000.
	ChunkRows int
	// Dir takes the changes to a table without a key while it is read: by default the system's.
	Dir string
}

// WithDefaults fills in the limits that are zero.
func (l Limits) WithDefaults() Limits {
	l.Sessions = cmp.Or(l.Sessions, 4)
	l.ChunkRows = cmp.Or(l.ChunkRows, 50_000)
	return l
}

const (
	// memoryBytes is the memory that all snapshots together may expect to take.
	memoryBytes = 96 << 20
	// maxLookups is how many stopped tables are described at a time.
	maxLookups = 64
)

// A budget is what the snapshots of all tables share.
type budget struct {
	// reserved is the memory that their rows may expect to take.
	reserved int
	lookups  int

	rowsPerSecond int
	// notBefore is when the throttle allows more rows.
	notBefore time.Time
}

func (b *budget) hasMemory() bool { return b.reserved < memoryBytes }

func (b *budget) allowsRows() bool { return time.Now().After(b.notBefore) }

// spend tells the throttle of rows that will be read, or, if negative, that were not.
func (b *budget) spend(rows int) {
	if b.rowsPerSecond <= 0 {
		return
	}
	if now := time.Now(); b.notBefore.Before(now) {
		b.notBefore = now
	}
	b.notBefore = b.notBefore.Add(time.Duration(rows) * time.Second / time.Duration(b.rowsPerSecond))
}

// sizeOf returns the memory that a row takes.
func sizeOf(row schema.Row) int {
	const valueBytes = 24
	n := valueBytes * len(row)
	for _, v := range row {
		n += len(v.Text)
	}
	return n
}
