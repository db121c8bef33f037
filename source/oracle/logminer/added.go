package logminer

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// addedLogs are the files that a session's LogMiner has.
type addedLogs struct {
	session *oracle.Session
	files   []string
	// first is the first SCN of the first, as an online file holds one log after another.
	first source.SCN
}

// start starts LogMiner at an SCN. To see a current log's newer redo, that is all it takes.
func (a *addedLogs) start(s *oracle.Session, files []string, first, from source.SCN) error {
	if a.session != s || a.first != first || !slices.Equal(a.files, files) {
		*a = addedLogs{}
		for i, file := range files {
			option := "NEW"
			if i > 0 {
				option = "ADDFILE"
			}
			err := s.Exec(`BEGIN SYS.DBMS_LOGMNR.ADD_LOGFILE(LOGFILENAME => :1, OPTIONS => SYS.DBMS_LOGMNR.`+option+`); END;`, file)
			if err != nil {
				return addError{fmt.Errorf("add log %s: %w", file, err), i}
			}
		}
		*a = addedLogs{s, files, first}
	}
	if err := s.Exec(`BEGIN SYS.DBMS_LOGMNR.START_LOGMNR(STARTSCN => :1, `+
		`OPTIONS => SYS.DBMS_LOGMNR.DICT_FROM_ONLINE_CATALOG + SYS.DBMS_LOGMNR.NO_SQL_DELIMITER); END;`, int64(from)); err != nil {
		return fmt.Errorf("start LogMiner at SCN %d: %w", from, err)
	}
	return nil
}

// An addError is the failure to add one of several files.
type addError struct {
	error
	file int // its place among them
}

func (e addError) Unwrap() error { return e.error }
