package logminer

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// commitAddresses returns those of the first log's commits, in the order in which LogMiner shows them.
func (r *liveRig) commitAddresses() (addresses []address) {
	src, err := r.live.open(r.Context(), r)
	r.ok(err)
	defer src.close()
	now, err := src.mining.status(identity{})
	r.ok(err)
	r.ok(src.mining.skim(now, 1, 1, func(s *oracle.Session) error {
		return s.Query(`SELECT RS_ID FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE = 7`, nil, func(row oracle.Row) error {
			at, err := parseAddress(row[0])
			addresses = append(addresses, at)
			return err
		})
	}))
	return addresses
}

// The release of format 1 stopped where an address went back, so it may have published a commit and not one below it.
func TestAPositionOfFormat1GoesOnWithTheNextCommit(t *testing.T) {
	const commits = 40
	withLiveRig(t, orasim.Options{Seed: 1}, func(r *liveRig) {
		r.catchUp()
		var position map[string]any
		r.ok(json.Unmarshal(r.position, &position))
		open := r.begin(1, 99)
		r.db.SetFaults(orasim.Faults{InterleavedStrands: true})
		var ids []string
		var txs []*orasim.Tx
		for id := range commits {
			txs, ids = append(txs, r.begin(1, id)), append(ids, strconv.Itoa(id))
		}
		for _, tx := range append(txs, open) {
			r.ok(tx.Commit())
		}
		all := r.commitAddresses()
		addresses := all[len(all)-commits-1 : len(all)-1]

		var greatest address
		overtaken := 0
		for i, at := range addresses[:commits-1] {
			greatest = greatest.max(at)
			if at != greatest {
				continue
			}
			if addresses[i+1].before(at) {
				overtaken++
			}
			position["reader"] = "logminer"
			position["threads"] = []any{map[string]any{"thread": 1, "restart": all[0], "committed": at, "commits": 1}}
			r.position, _ = json.Marshal(position)
			r.through, r.passed = 0, nil
			r.catchUp()
			r.expectRows(strings.Join(ids[i+1:], " ") + " 99")
		}
		if overtaken == 0 {
			r.Error("no commit lay below the one before it")
		}
	})
}
