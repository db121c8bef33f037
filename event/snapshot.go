package event

import "time"

// A Snapshot is the reading of a table's rows from the table itself. Its rows
// are flagged, and come among the table's changes until an event of kind Synced.
//
// With a key, each row is current at its place in the stream, so whoever stores
// rows and changes by key ends up right. Without one, whoever takes the snapshot
// empties the table each time it begins, and takes only flagged records until it
// ends: the rows, and then the changes that were made while those were read.
type Snapshot struct {
	// ID is the Version of the event at which it began. It is 0 while the
	// table is stopped, and the source is about to bring it back by itself.
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
	// Cause is the code of the Reason.
	Cause Cause `json:"-"`
	// Empties says that the targets may hold rows that the source no longer has.
	Empties bool `json:"empties"`

	// The rest says who can do without it. Whoever has not finished an earlier
	// snapshot of the table takes this one in its place.

	// Sink, if set, is the only sink that needs it.
	Sink string `json:"sink"`
	// Columns, if set, are the ids of the only columns whose values the targets lack.
	Columns []int `json:"columns"`
	// Removal says that the event's statement has removed rows, and done nothing else to them.
	Removal bool `json:"removal"`
	// Restart says that it only begins the last snapshot anew.
	Restart bool `json:"restart"`
}

// BeginsSnapshot reports whether a snapshot begins at this event.
func (d *DDL) BeginsSnapshot() bool { return d.Snapshot != nil && d.Snapshot.ID == d.Version }

// Progress is how far a snapshot has come.
type Progress struct {
	// Snapshot is its ID.
	Snapshot int64 `json:"snapshot"`
	// After is the key up to which the rows are published.
	After []string `json:"after,omitempty"`
	Rows  int64    `json:"rows"`
	// Estimate is the database's guess at the number of rows, or 0.
	Estimate int64 `json:"estimate,omitempty"`
	// Elapsed is the time that the Rows have taken.
	Elapsed time.Duration `json:"elapsed_ns"`
	// Error is why the last try failed, unless one has succeeded since.
	Error string `json:"error,omitempty"`
}

// A Rewind is the re-reading of the log for some tables.
type Rewind struct {
	// From is where it began, or 0 for the oldest log. At is how far it has
	// come, and Mark is where the source had been.
	From int64 `json:"from"`
	At   int64 `json:"at"`
	Mark int64 `json:"mark"`
	// Tables holds the ids of the tables, which are behind their source meanwhile.
	Tables []int64 `json:"tables"`
}
