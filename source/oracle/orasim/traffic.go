package orasim

import "sync/atomic"

// Traffic counts bytes of redo.
type Traffic struct {
	Written int64
	// Read is what queries of V$LOGMNR_CONTENTS have gone through. Each takes its logs
	// from their beginning, as no source shows that STARTSCN lets LogMiner seek in a file.
	Read int64
	// Mined is the part of that from the first record at or above STARTSCN on, of which
	// LogMiner makes rows. A query's WHERE spares none of it.
	Mined int64
}

type trafficMeter struct{ written, read, mined atomic.Int64 }

func (m *trafficMeter) scan(r *record, mined bool) {
	m.read.Add(int64(r.size))
	if mined {
		m.mined.Add(int64(r.size))
	}
}

// Traffic returns the counts so far.
func (db *DB) Traffic() Traffic {
	return Traffic{Written: db.traffic.written.Load(), Read: db.traffic.read.Load(), Mined: db.traffic.mined.Load()}
}
