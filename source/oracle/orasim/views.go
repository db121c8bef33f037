package orasim

import (
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A view has some of the columns that Oracle's view of that name has.
type view struct {
	columns string
	rows    func(*session) []query.Tuple
}

var views = map[string]view{}

func init() {
	for _, some := range []map[string]view{instanceViews, dictionaryViews, partitionViews, charsetViews, outboundViews, datafileViews} {
		maps.Copy(views, some)
	}
}

var instanceViews = map[string]view{
	"DUAL": {"DUMMY", fixed(query.Tuple{"X"})},
	"V$DATABASE": {
		`DBID NAME CDB LOG_MODE OPEN_MODE FORCE_LOGGING SUPPLEMENTAL_LOG_DATA_MIN SUPPLEMENTAL_LOG_DATA_PK
		SUPPLEMENTAL_LOG_DATA_ALL CURRENT_SCN RESETLOGS_CHANGE# RESETLOGS_TIME DATABASE_ROLE`, (*session).database,
	},
	"V$THREAD":  {"THREAD# STATUS ENABLED SEQUENCE# CHECKPOINT_CHANGE# LAST_REDO_SCN", (*session).threads},
	"V$LOG":     {"GROUP# THREAD# SEQUENCE# MEMBERS ARCHIVED STATUS FIRST_CHANGE# FIRST_TIME NEXT_CHANGE#", (*session).onlineLogs},
	"V$LOGFILE": {"GROUP# MEMBER STATUS TYPE", (*session).logMembers},
	"V$ARCHIVED_LOG": {
		`THREAD# SEQUENCE# NAME FIRST_CHANGE# FIRST_TIME NEXT_CHANGE# ARCHIVED STATUS DELETED STANDBY_DEST DEST_ID
		RESETLOGS_CHANGE# RESETLOGS_TIME`, (*session).archivedLogs,
	},
	"V$ARCHIVE_DEST_STATUS": {"DEST_ID DEST_NAME STATUS TYPE DESTINATION", fixed(
		query.Tuple{1, "LOG_ARCHIVE_DEST_1", "VALID", "LOCAL", "/oradata/archive"},
		query.Tuple{2, "LOG_ARCHIVE_DEST_2", "VALID", "PHYSICAL", standbyService},
		query.Tuple{3, "LOG_ARCHIVE_DEST_3", "INACTIVE", "LOCAL", nil},
	)},
	"V$DATABASE_INCARNATION": {
		"RESETLOGS_CHANGE# RESETLOGS_TIME PRIOR_RESETLOGS_CHANGE# PRIOR_RESETLOGS_TIME STATUS", (*session).incarnations,
	},
	"GV$INSTANCE":      {"INST_ID THREAD#", (*session).instances},
	"GV$SESSION":       {"INST_ID STATE EVENT", (*session).waits},
	"GV$TRANSACTION":   {"START_SCN XID CON_ID INST_ID XIDUSN XIDSLOT", (*session).transactions},
	"GV$LOCKED_OBJECT": {"XIDUSN XIDSLOT OBJECT_ID LOCKED_MODE", (*session).lockedObjects},
	"V$TRANSACTION":    {"START_SCN XID CON_ID", (*session).localTransactions},
	"DBA_2PC_PENDING":  {"LOCAL_TRAN_ID STATE", (*session).inDoubt},
	"V$CONTAINERS":     {"CON_ID NAME", (*session).containers},
}

const standbyService = "standby"

// isAdminView reports whether a name is that of a V$, GV$ or DBA_ view.
func isAdminView(name string) bool {
	return strings.HasPrefix(name, "V$") || strings.HasPrefix(name, "GV$") || strings.HasPrefix(name, "DBA_")
}

// View implements query.Catalog.
func (s *session) View(from query.From) (query.View, error) {
	if err := s.checkIncarnation(); err != nil {
		return query.View{}, err
	}
	if from.Owner == "" && views[from.Name].rows == nil && !isAdminView(from.Name) {
		from.Owner = s.schema
	}
	if from.Owner != "" && from.Owner != "SYS" {
		return s.userTable(from)
	}
	name := from.Name
	if name == "V$LOGMNR_CONTENTS" {
		return s.contents()
	}
	if rest, ok := strings.CutPrefix(name, "DBA_"); ok && views[name].rows == nil {
		name = "ALL_" + rest
	}
	v, ok := views[name]
	if !ok {
		return query.View{}, refuse(942, "table or view %s does not exist", from.Name)
	}
	return query.Fixed(strings.Fields(v.columns), v.rows(s)), nil
}

func fixed(rows ...query.Tuple) func(*session) []query.Tuple {
	return func(*session) []query.Tuple { return rows }
}

func yesNo(truth bool) string { return when(truth, "YES", "NO") }

// database advances the SCN, as reading CURRENT_SCN does in Oracle.
func (s *session) database() []query.Tuple {
	db := s.db
	db.scn++
	db.sealed = db.scn
	return []query.Tuple{{
		db.incarnation.dbid, databaseName, yesNo(db.isCDB()), "ARCHIVELOG", when(db.standby, "READ ONLY WITH APPLY", "READ WRITE"),
		"YES", "YES", "NO", "NO", db.scn, db.incarnation.scn, db.incarnation.at, when(db.standby, "PHYSICAL STANDBY", "PRIMARY"),
	}}
}

func (s *session) incarnations() []query.Tuple {
	var rows []query.Tuple
	for i := s.db.incarnation; i != nil; i = i.parent {
		row := query.Tuple{i.scn, i.at, 0, nil, when(i == s.db.incarnation, "CURRENT", "PARENT")}
		if i.parent != nil {
			row[2], row[3] = i.parent.scn, i.parent.at
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *session) threads() []query.Tuple {
	db := s.db
	var rows []query.Tuple
	for _, t := range db.threads {
		if t.open && db.runWriter(t) {
			t.lastRedo = max(t.lastRedo, when(db.silentWhenIdle, t.current().highest, db.scn))
			db.sealed = max(db.sealed, t.lastRedo)
		}
		rows = append(rows, query.Tuple{t.number, when(t.open, "OPEN", "CLOSED"), t.enabled, t.sequence, t.checkpoint, t.lastRedo})
	}
	return rows
}

// instanceID differs from the thread's number, as it may in Oracle.
func (t *thread) instanceID() int { return t.number + 10 }

func (s *session) instances() []query.Tuple {
	var rows []query.Tuple
	for _, t := range s.db.threads {
		if t.open {
			rows = append(rows, query.Tuple{t.instanceID(), t.number})
		}
	}
	return rows
}

// waits shows each instance's LGWR.
func (s *session) waits() []query.Tuple {
	var rows []query.Tuple
	for _, t := range s.db.threads {
		if log := t.current(); t.open {
			waitEvent := when(log.written < len(log.records), "log file parallel write", "rdbms ipc message")
			rows = append(rows, query.Tuple{t.instanceID(), "WAITING", waitEvent})
		}
	}
	return rows
}

func (s *session) onlineLogs() []query.Tuple {
	var rows []query.Tuple
	for _, t := range s.db.threads {
		for i, log := range t.groups {
			group, members := t.groupIndex(i)+1, len(memberNames(i))
			if log == nil {
				rows = append(rows, query.Tuple{group, t.number, 0, members, "YES", "UNUSED", 0, nil, 0})
				continue
			}
			status, next := when(log.archived, "INACTIVE", "ACTIVE"), uint64(log.next)
			if log.next == 0 {
				status, next = "CURRENT", math.MaxUint64
			}
			rows = append(rows, query.Tuple{
				group, log.thread, log.sequence, members, yesNo(log.archived), status, log.first, log.firstTime, next,
			})
		}
	}
	return rows
}

func (s *session) logMembers() []query.Tuple {
	var rows []query.Tuple
	for i := range len(s.db.threads) * onlineGroups {
		for _, name := range memberNames(i) {
			rows = append(rows, query.Tuple{i + 1, name, nil, "ONLINE"})
		}
	}
	return rows
}

// archivedLogs lists each log twice: as shipped to a standby, under the name
// of its service, and as a local file.
func (s *session) archivedLogs() []query.Tuple {
	s.db.runArchiver()
	var rows []query.Tuple
	for _, log := range s.db.logs {
		if !log.archived {
			continue
		}
		copyAt := func(destination int, name string, deleted bool) query.Tuple {
			return query.Tuple{
				log.thread, log.sequence, when(deleted, "", name), log.first, log.firstTime, log.next, "YES",
				when(deleted, "D", "A"), yesNo(deleted), yesNo(name == standbyService), destination,
				log.incarnation.scn, log.incarnation.at,
			}
		}
		rows = append(rows, copyAt(2, standbyService, false), copyAt(1, log.archiveName(), log.unlisted))
	}
	return rows
}

func (s *session) sees(c *catalog) bool { return !s.inPDB() || c == s.catalog }

func (s *session) transactions() []query.Tuple {
	var rows []query.Tuple
	for _, tx := range s.db.open {
		if s.sees(tx.catalog) && (!tx.private || !s.db.unlistedStrands) {
			xid := tx.origin.xid
			rows = append(rows, query.Tuple{
				tx.origin.startSCN, xid.bytes(), tx.catalog.id, tx.thread.instanceID(), int64(xid.segment), int64(xid.slot),
			})
		}
	}
	return rows
}

// localTransactions shows those of the first instance that is open, where every session is.
func (s *session) localTransactions() []query.Tuple {
	var rows []query.Tuple
	for _, row := range s.transactions() {
		if row[3] == s.instances()[0][0] {
			rows = append(rows, row[:3])
		}
	}
	return rows
}

func (s *session) inDoubt() []query.Tuple {
	var rows []query.Tuple
	for _, tx := range s.db.open {
		if x := tx.origin.xid; tx.prepared && s.sees(tx.catalog) {
			rows = append(rows, query.Tuple{fmt.Sprintf("%d.%d.%d", x.segment, x.slot, x.sequence), "prepared"})
		}
	}
	return rows
}

func (s *session) containers() []query.Tuple {
	var rows []query.Tuple
	for _, c := range s.db.catalogs {
		if s.sees(c) {
			rows = append(rows, query.Tuple{c.id, c.name})
		}
	}
	return rows
}
