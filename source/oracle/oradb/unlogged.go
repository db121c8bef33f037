package oradb

import (
	"context"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// UnloggedLoads implements source.LoadWatcher. Oracle notes in the control file, for
// each data file, the SCN of the last operation that it did not log.
func (sc *scanner) UnloggedLoads(ctx context.Context, after source.SCN) (loads source.UnloggedLoads, err error) {
	err = sc.plain.do(ctx, func(s *oracle.Session) (err error) {
		loads = source.UnloggedLoads{}
		byTablespace, err := readUnrecoverable(s, after)
		if err != nil || len(byTablespace) == 0 {
			return err
		}
		loads.ByTable, err = readTablesIn(s, byTablespace)
		if err != nil {
			return err
		}
		loads.Loading, err = readLoading(s)
		return err
	})
	return loads, withRemedy("looking for NOLOGGING loads", err)
}

func readUnrecoverable(s *oracle.Session, after source.SCN) (map[string]source.SCN, error) {
	files, err := s.All(`SELECT TS#, UNRECOVERABLE_CHANGE# FROM V$DATAFILE WHERE UNRECOVERABLE_CHANGE# > :1`, int64(after))
	if err != nil || len(files) == 0 {
		return nil, err
	}
	byNumber := map[int64]source.SCN{}
	for _, file := range files {
		byNumber[file.Int(0)] = max(byNumber[file.Int(0)], source.SCN(file.Int(1)))
	}
	byName := map[string]source.SCN{}
	err = s.Query(`SELECT TS#, NAME FROM V$TABLESPACE`, nil, func(r oracle.Row) error {
		if scn := byNumber[r.Int(0)]; scn != 0 {
			byName[r[1]] = scn
		}
		return nil
	})
	return byName, err
}

// tablesInTablespace lists logged tables too, since SQL*Loader's UNRECOVERABLE overrides their setting.
var tablesInTablespace = []string{
	`SELECT OWNER, TABLE_NAME FROM DBA_TABLES WHERE TABLESPACE_NAME = :1`,
	`SELECT TABLE_OWNER, TABLE_NAME FROM DBA_TAB_PARTITIONS WHERE TABLESPACE_NAME = :1`,
	`SELECT TABLE_OWNER, TABLE_NAME FROM DBA_TAB_SUBPARTITIONS WHERE TABLESPACE_NAME = :1`,
}

func readTablesIn(s *oracle.Session, byTablespace map[string]source.SCN) (map[schema.Name]source.SCN, error) {
	byTable := map[schema.Name]source.SCN{}
	for tablespace, scn := range byTablespace {
		note := func(r oracle.Row) error {
			name := schema.Name{Owner: r[0], Table: r[1]}
			byTable[name] = max(byTable[name], scn)
			return nil
		}
		for _, query := range tablesInTablespace {
			if err := s.Query(query, []any{tablespace}, note); err != nil {
				return nil, err
			}
		}
	}
	return byTable, nil
}

// readLoading returns the objects that are locked as a direct load locks them: in share mode or above.
func readLoading(s *oracle.Session) (map[int64]bool, error) {
	objects := map[int64]bool{}
	err := s.Query(`SELECT OBJECT_ID FROM GV$LOCKED_OBJECT WHERE LOCKED_MODE >= 4`, nil, func(r oracle.Row) error {
		objects[r.Int(0)] = true
		return nil
	})
	return objects, err
}
