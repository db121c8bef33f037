package xstream

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// An admin looks at an outbound server through SQL, in the root of a CDB.
type admin struct {
	oradb.Conn
	server, pdb string
}

func (r *Reader) conn(ctx context.Context, container string) oradb.Conn {
	return oradb.Conn{Ctx: ctx, Connector: r.connector, Container: container, Log: r.config.Log}
}

func (r *Reader) admin(ctx context.Context, db oradb.Database) *admin {
	return &admin{r.conn(ctx, db.Root), r.server, db.PDB}
}

// A serverStatus is the state of the database, the outbound server and its capture process at one moment.
type serverStatus struct {
	identity
	now     source.SCN
	zone    *time.Location // the host's
	version int
	// branches holds the SCN at which each earlier incarnation gave way to the next.
	branches map[source.SCN]source.SCN

	capture, failure                  string
	first, start, required, processed source.SCN
	rules                             serverRules
}

// ready is the lowest SCN after which the server sends every commit as it stands.
func (s serverStatus) ready() source.SCN { return max(s.start, s.processed) }

// floor is the lowest SCN to which the server can be moved back.
func (s serverStatus) floor() source.SCN { return min(s.ready(), max(s.first, s.required)) }

const listServers = "SELECT SERVER_NAME FROM DBA_XSTREAM_OUTBOUND lists those that exist, and docs/xstream.md shows how to make one"

func (a *admin) status() (now serverStatus, err error) {
	err = a.Do("looking at the outbound server", func(s *oracle.Session) error {
		servers, err := s.All(`SELECT LCRID_VERSION, CAPTURE_NAME FROM DBA_XSTREAM_OUTBOUND WHERE SERVER_NAME = :1`, a.server)
		switch {
		case oracle.Code(err) == 904:
			return retry.Permanent(fmt.Errorf("%w; the XStream reader needs Oracle 12.2 or later", err))
		case err != nil:
			return err
		case len(servers) == 0:
			return retry.Permanent(fmt.Errorf("the database has no outbound server %s; %s", a.server, listServers))
		}
		captures, err := s.All(`SELECT STATUS, ERROR_MESSAGE, FIRST_SCN, START_SCN, REQUIRED_CHECKPOINT_SCN `+
			`FROM DBA_CAPTURE WHERE CAPTURE_NAME = :1 OR CLIENT_NAME = :2`, servers[0][1], a.server)
		if err != nil {
			return err
		}
		if len(captures) == 0 {
			return retry.Permanent(fmt.Errorf("outbound server %s has no capture process in this database; "+
				"make it with CREATE_OUTBOUND, as docs/xstream.md shows", a.server))
		}
		progress, err := s.All(`SELECT PROCESSED_LOW_SCN FROM DBA_XSTREAM_OUTBOUND_PROGRESS WHERE SERVER_NAME = :1`, a.server)
		if err != nil {
			return err
		}
		db, err := s.One(`SELECT DBID, RESETLOGS_CHANGE#, CURRENT_SCN, TO_CHAR(SYSTIMESTAMP, 'TZH:TZM') FROM V$DATABASE`)
		if err != nil {
			return err
		}
		c := captures[0]
		now = serverStatus{
			identity: identity{db.Int(0), source.SCN(db.Int(1)), a.pdb}, now: source.SCN(db.Int(2)), version: int(servers[0].Int(0)),
			capture: c[0], failure: c[1], first: source.SCN(c.Int(2)), start: source.SCN(c.Int(3)), required: source.SCN(c.Int(4)),
		}
		if len(progress) > 0 { // there is no row before the first client
			now.processed = source.SCN(progress[0].Int(0))
		}
		now.branches = map[source.SCN]source.SCN{}
		const query = `SELECT PRIOR_RESETLOGS_CHANGE#, RESETLOGS_CHANGE# FROM V$DATABASE_INCARNATION WHERE STATUS <> 'ORPHAN'`
		err = s.Query(query, nil, func(r oracle.Row) error {
			now.branches[source.SCN(r.Int(0))] = source.SCN(r.Int(1))
			return nil
		})
		if err != nil {
			return err
		}
		now.rules, err = readRules(s, a.server, servers[0][1])
		if err != nil {
			return err
		}
		now.zone, err = oradb.ParseZone(db[3])
		return retry.Permanent(err)
	})
	return now, err
}

// continues checks that the database holds the history that has been read, up to an SCN.
func (s serverStatus) continues(was identity, scn source.SCN) error {
	if s.DBID != was.DBID || s.PDB != was.PDB || s.Resetlogs != was.Resetlogs && s.branches[was.Resetlogs] <= scn {
		return fmt.Errorf("the position at SCN %d belongs to the database with %s, but this one has %s, "+
			"and does not descend from that point; "+
			"correct REDOLINE_SOURCE, or use a new REDOLINE_PREFIX", scn, was, s.identity)
	}
	return nil
}

func (s serverStatus) captureState() string {
	if s.failure != "" {
		return "the capture process is " + s.capture + ": " + s.failure
	}
	return "the capture process is " + s.capture
}

func (s serverStatus) health() event.Health {
	text := func(scn source.SCN) string { return strconv.FormatInt(int64(scn), 10) }
	h := event.Health{Facts: map[string]string{
		"PROCESSED_LOW_SCN": text(s.processed), "REQUIRED_CHECKPOINT_SCN": text(s.required), "CAPTURE_STATUS": s.capture,
	}}
	if s.capture != "ENABLED" {
		h.Warnings = []string{s.captureState()}
	}
	return h
}
