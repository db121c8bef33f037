package logminer

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/source"
)

// published says which of a thread's commits have been dealt with, and assumes no order among them.
type published struct {
	// Through is the greatest address of a pass that ran to its end. All commits up to it are included.
	Through address `json:"through"`
	// Commits are those of a later pass, which reached the address Last.
	Commits commitList `json:"commits,omitempty"`
	Last    address    `json:"last,omitzero"`

	// compacted is how many Commits there were after they were last compacted.
	compacted int
}

// A commitID identifies a commit.
type commitID struct {
	xid string
	scn source.SCN
}

// A commitList stands for its commits, and for the earlier ones of their slots.
// Positions share it, so it is only ever appended to or replaced.
type commitList []commitID

func (p *published) add(r *record) {
	const slack = 64
	p.Commits = append(p.Commits, commitID{r.xid, r.scn})
	p.Last = p.Last.max(r.at)
	if len(p.Commits) > 2*p.compacted+slack {
		p.Commits = p.Commits.compact()
		p.compacted = len(p.Commits)
	}
}

// advance includes every commit up to an address.
func (p *published) advance(through address) {
	p.Through = p.Through.max(through)
	if !p.Through.before(p.Last) {
		*p = published{Through: p.Through}
	}
}

// greatest returns an address that none of the commits exceeds.
func (p published) greatest() address { return p.Through.max(p.Last) }

// lookup returns a test of whether a commit is included now. It knows nothing of those that are added later.
func (p published) lookup() func(commit *record) bool {
	latest := p.Commits.latestBySlot()
	return func(commit *record) bool {
		if !p.Through.before(commit.at) {
			return true
		}
		return slices.ContainsFunc(latest[slotID(commit.xid)], func(id commitID) bool {
			same := id.xid == commit.xid || isPartial(id.xid) || isPartial(commit.xid)
			return commit.scn < id.scn || commit.scn == id.scn && same
		})
	}
}

// latestBySlot returns each slot's commits of the highest SCN.
func (l commitList) latestBySlot() map[string]commitList {
	latest := map[string]commitList{}
	for _, id := range l {
		slot := slotID(id.xid)
		switch known := latest[slot]; {
		case known == nil || known[0].scn < id.scn:
			latest[slot] = commitList{id}
		case known[0].scn == id.scn:
			latest[slot] = append(known, id)
		}
	}
	return latest
}

// compact returns the shortest list that stands for the same commits, by SCN.
func (l commitList) compact() (short commitList) {
	for _, ids := range l.latestBySlot() {
		short = append(short, ids...)
	}
	slices.SortFunc(short, func(a, b commitID) int { return cmp.Or(cmp.Compare(a.scn, b.scn), strings.Compare(a.xid, b.xid)) })
	return short
}

const xidBytes = 8

// MarshalText gives, in base 64, each commit's XID and then a varint of how far its SCN is above the last.
func (l commitList) MarshalText() ([]byte, error) {
	var packed []byte
	var last source.SCN
	for _, id := range l.compact() {
		xid, err := hex.DecodeString(id.xid)
		if err != nil || len(xid) != xidBytes {
			return nil, fmt.Errorf("LogMiner gave the XID %q, which is not %d bytes; please report this", id.xid, xidBytes)
		}
		packed = binary.AppendUvarint(append(packed, xid...), uint64(id.scn-last))
		last = id.scn
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

func (l *commitList) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	var last source.SCN
	for len(packed) > 0 {
		step, n := binary.Uvarint(packed[min(xidBytes, len(packed)):])
		if n <= 0 {
			return errors.New("the list of commits is cut short")
		}
		last += source.SCN(step)
		*l = append(*l, commitID{fmt.Sprintf("%X", packed[:xidBytes]), last})
		packed = packed[xidBytes+n:]
	}
	return nil
}
