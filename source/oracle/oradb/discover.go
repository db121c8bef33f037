package oradb

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A stepper runs one step of a longer reading of the catalog. It may repeat the step on another session.
type stepper func(work func(*oracle.Session) error) error

func inSession(s *oracle.Session) stepper {
	return func(work func(*oracle.Session) error) error { return work(s) }
}

func (step stepper) all(query string, args ...any) (rows []oracle.Row, err error) {
	err = step(func(s *oracle.Session) (err error) {
		rows, err = s.All(query, args...)
		return err
	})
	return rows, err
}

func (step stepper) scn() (scn source.SCN, err error) {
	err = step(func(s *oracle.Session) (err error) {
		scn, err = CurrentSCN(s)
		return err
	})
	return scn, err
}

// DiscoverAll returns the captured tables as they were at the SCN that it returns, and then
// those that a wildcard passes over.
// After a lost connection it repeats one query, and goes on from there.
func (db *Database) DiscoverAll(c *Conn, tables filter.Tables) ([]source.Found, source.SCN, error) {
	step := func(work func(*oracle.Session) error) error { return c.Do("reading the catalog", work) }
	found, passedOver, scn, err := db.discover(step, tables)
	return append(found, passedOver...), scn, err
}

// discover reads the catalog before and after the SCN, as it cannot be read as
// of one. A table on which the two readings disagree is found Unsettled.
func (db *Database) discover(step stepper, tables filter.Tables) (found, passedOver []source.Found, scn source.SCN, err error) {
	before, _, err := db.readCaptured(step, tables)
	if err != nil {
		return nil, nil, 0, err
	}
	scn, err = step.scn()
	if err != nil {
		return nil, nil, 0, err
	}
	var logging Logging
	err = step(func(s *oracle.Session) (err error) {
		logging, err = db.ReadLogging(s)
		return err
	})
	if err != nil {
		return nil, nil, 0, err
	}
	empty := map[schema.Name]bool{}
	for name, t := range before {
		if t.special != "" {
			continue
		}
		empty[name], err = isEmpty(step, name, scn)
		if err != nil {
			return nil, nil, 0, err
		}
	}
	after, passedOver, err := db.readCaptured(step, tables)
	if err != nil {
		return nil, nil, 0, err
	}
	end, err := step.scn()
	if err != nil {
		return nil, nil, 0, err
	}

	either := maps.Clone(before)
	maps.Copy(either, after)
	found = []source.Found{}
	for _, name := range sortedNames(either) {
		switch t := agreed(before[name], after[name]); {
		case t == nil:
			found = append(found, source.Found{Table: either[name].Table, Unsettled: end})
		case t.special != "":
			found = append(found, source.Found{Table: t.Table, Problem: t.special})
		default:
			found = append(found, source.Found{Table: t.Table, Filled: !empty[name], Empty: empty[name], Problem: logging.Problem(t.Table)})
		}
	}
	return found, passedOver, scn, nil
}

func sortedNames(tables map[schema.Name]*entry) []schema.Name {
	return slices.SortedFunc(maps.Keys(tables), func(a, b schema.Name) int { return cmp.Compare(a.String(), b.String()) })
}

// agreed returns what two readings of a table show it to have been between them, or nil.
// Partitions that come and go, as those by interval do all the time, cost only their bounds.
func agreed(before, after *entry) *entry {
	if before == nil || after == nil || !before.isWhole() || !after.isWhole() || before.Storage.Objects[0] != after.Storage.Objects[0] {
		return nil
	}
	earlier, later := before.Clone(), after.Clone()
	if !reflect.DeepEqual(earlier.Storage.Ranges, later.Storage.Ranges) {
		earlier.Storage.Ranges, later.Storage.Ranges = nil, nil
	}
	later.Storage.Objects = earlier.Storage.Objects // a new segment is traced when its first row comes
	if !reflect.DeepEqual(earlier, later) {
		return nil
	}
	return &entry{Table: earlier, special: before.special}
}

// isEmpty is false too for a table that cannot be read. Its snapshot will tell
// why, and hold up no other table.
func isEmpty(step stepper, name schema.Name, scn source.SCN) (empty bool, err error) {
	err = step(func(s *oracle.Session) error {
		query := `SELECT 1 FROM ` + quoted(name)
		rows, err := s.All(query+` AS OF SCN :1 WHERE ROWNUM = 1`, int64(scn))
		if oracle.Code(err) == 1466 { // it strikes for some seconds after any DDL
			rows, err = s.All(query + ` WHERE ROWNUM = 1`)
		}
		empty = err == nil && len(rows) == 0
		if oracle.Code(err) != 0 { // the fault is the table's if the session still answers
			_, err = CurrentSCN(s)
		}
		return err
	})
	return empty, err
}

// readCaptured passes over a temporary or external table, unless it is wanted by its own name.
func (db *Database) readCaptured(
	step stepper, wanted filter.Tables,
) (captured map[schema.Name]*entry, passedOver []source.Found, err error) {
	scopes, err := scopesOf(step, wanted)
	if err != nil {
		return nil, nil, err
	}
	captured = map[schema.Name]*entry{}
	for _, scope := range scopes {
		tables, err := readEntries(step, scope)
		if err != nil {
			return nil, nil, err
		}
		for _, t := range tables {
			switch {
			case !wanted.Covers(t.Name), oranames.InRecycleBin(t.Name):
			case wanted.Match(t.Name) && (t.special == "" || wanted.Names(t.Name)):
				captured[t.Name] = t
			default:
				passedOver = append(passedOver, source.Found{Table: t.Table, PassedOver: true})
			}
		}
	}
	for _, t := range captured {
		db.CountInCharacters(t.Table)
		if !t.Storage.Partitioned {
			continue
		}
		if err := step(func(s *oracle.Session) error { return readRanges(s, t.Table) }); err != nil {
			return nil, nil, err
		}
	}
	return captured, passedOver, nil
}

// scopesOf returns the one table, or else the owners, whose part of the catalog must be read.
func scopesOf(step stepper, wanted filter.Tables) (scopes []schema.Name, err error) {
	if name, ok := wanted.Sole(); ok && !oranames.IsMaintained(name.Owner) {
		return []schema.Name{name}, nil
	}
	owners := wanted.Owners()
	if owners == nil {
		users, err := step.all(`SELECT USERNAME FROM DBA_USERS WHERE ORACLE_MAINTAINED = 'N'`)
		if err != nil {
			return nil, err
		}
		for _, user := range users {
			owners = append(owners, user[0])
		}
	}
	for _, owner := range owners {
		if !oranames.IsMaintained(owner) {
			scopes = append(scopes, schema.Name{Owner: owner})
		}
	}
	return scopes, nil
}
