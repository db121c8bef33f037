package xstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// Rewind implements source.Rewinder. It moves the outbound server back if that has let go of the SCN.
func (r *Reader) Rewind(ctx context.Context, from json.RawMessage, to source.SCN) (json.RawMessage, error) {
	if from == nil {
		return nil, errors.New("the source has read nothing yet; set REDOLINE_START instead")
	}
	old, err := parsePosition(from)
	if err != nil {
		return nil, err
	}
	db, catalog, err := oradb.Open(r.conn(ctx, ""), r.pdb)
	if catalog != nil {
		catalog.Close()
	}
	if err != nil {
		return nil, err
	}
	a := r.admin(ctx, db)
	defer a.Close()
	now, err := a.status()
	if err != nil {
		return nil, err
	}
	if err := now.continues(old.identity, old.SCN); err != nil {
		return nil, err
	}
	if to == 0 {
		to = now.floor()
	}
	if err := a.reach(now, to); err != nil {
		return nil, err
	}

	mark := old.place
	if old.Mark != nil {
		mark = *old.Mark
	}
	if old.Version != now.version {
		mark = placeAfter(mark.SCN)
	}
	return json.Marshal(position{readerName, now.identity, now.version, placeAfter(to), &mark})
}

// reach readies the server to send every commit after an SCN.
func (a *admin) reach(now serverStatus, scn source.SCN) error {
	switch {
	case scn > now.now:
		return fmt.Errorf("SCN %d lies in the future: the database is at SCN %d", scn, now.now)
	case scn < now.floor():
		return fmt.Errorf("outbound server %s reaches back to SCN %d, and not to %d (its capture process has FIRST_SCN %d and "+
			"REQUIRED_CHECKPOINT_SCN %d); choose a later SCN, or take a snapshot", a.server, now.floor(), scn, now.first, now.required)
	case scn >= now.ready():
		return nil
	}
	// It goes as far back as it can, for the transactions that were open at that SCN.
	const call = `BEGIN DBMS_XSTREAM_ADM.ALTER_OUTBOUND(server_name => %v, start_scn => %v); END;`
	return a.Do("moving the outbound server back", func(s *oracle.Session) error {
		err := s.Exec(fmt.Sprintf(call, ":1", ":2"), a.server, int64(now.floor()))
		if code := oracle.Code(err); code == 0 || lostConnection[code] {
			return err
		}
		return retry.Permanent(fmt.Errorf("move outbound server %s back: %w; "+
			"stop the source, have an XStream administrator run\n  %s\nand ask again before the source reads on",
			a.server, err, fmt.Sprintf(call, "'"+a.server+"'", now.floor())))
	})
}

var lostConnection = map[int]bool{3113: true, 3114: true, 3135: true}
