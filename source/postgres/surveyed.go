package postgres

// surveyed is what a position keeps of the last survey.
type surveyed struct {
	// Horizon is its oldest running transaction, and Newest its highest relation id.
	Horizon uint32 `json:"horizon"`
	Newest  uint32 `json:"newest"`
	// Tables holds its captured tables. The map is replaced, never modified.
	Tables map[uint32]stamp `json:"tables"`

	// Skipped is set if the stream has passed over some of the log since. Every table is then re-synced.
	Skipped bool `json:"skipped,omitempty"`
}
