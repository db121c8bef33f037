package orasim

import (
	"cmp"
	"database/sql/driver"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// mining is a session's DBMS_LOGMNR state.
type mining struct {
	incarnation *incarnation // at the session's first call

	files      []logFile
	started    bool
	start, end int64
	options    []string
}

// A logFile is a log that a session has added.
type logFile struct {
	log     *redoLog
	online  bool
	records []*record // as of START_LOGMNR: newer redo needs another call
}

var (
	logmnrCall     = regexp.MustCompile(`(?is)^BEGIN\s+(?:SYS\.)?DBMS_LOGMNR\.(\w+)\s*(?:\((.*)\))?\s*;\s*END\s*;$`)
	logmnrArgument = regexp.MustCompile(`(?s)^\s*(\w+)\s*=>\s*(\S.*?)\s*$`)

	logmnrParameters = map[string][]string{
		"ADD_LOGFILE":  {"LOGFILENAME", "OPTIONS"},
		"START_LOGMNR": {"STARTSCN", "ENDSCN", "OPTIONS"},
		"END_LOGMNR":   {},
	}
	logmnrOptions = map[string][]string{
		"ADD_LOGFILE":  {"NEW", "ADDFILE"},
		"START_LOGMNR": {"DICT_FROM_ONLINE_CATALOG", "NO_SQL_DELIMITER", "NO_ROWID_IN_STMT"},
	}
)

func (s *session) callLogmnr(procedure, list string, binds []driver.NamedValue) error {
	if err := s.checkIncarnation(); err != nil {
		return err
	}
	args, err := readArguments(procedure, list, binds)
	if err != nil {
		return err
	}
	options, err := readOptions(procedure, args["OPTIONS"])
	switch {
	case err != nil:
		return err
	case s.inPDB():
		return refuse(65040, "operation not allowed from within a pluggable database")
	case procedure == "ADD_LOGFILE":
		return s.addLogFile(args["LOGFILENAME"], slices.Contains(options, "NEW"))
	case procedure == "START_LOGMNR":
		return s.startLogmnr(args["STARTSCN"], args["ENDSCN"], options)
	case len(s.mining.files) == 0:
		return refuse(1307, "no LogMiner session is currently active")
	}
	s.mining = mining{incarnation: s.mining.incarnation}
	return nil
}

// readArguments reads a list in named notation.
func readArguments(procedure, list string, binds []driver.NamedValue) (map[string]string, error) {
	parameters, known := logmnrParameters[procedure]
	if !known {
		return nil, refuse(6550, "PLS-00302: component '%s' must be declared", procedure)
	}
	args := map[string]string{}
	for _, item := range strings.FieldsFunc(strings.TrimSpace(list), func(r rune) bool { return r == ',' }) {
		m := logmnrArgument.FindStringSubmatch(item)
		if m == nil || !slices.Contains(parameters, strings.ToUpper(m[1])) {
			return nil, refuse(6550, "PLS-00306: wrong number or types of arguments in call to '%s'", procedure)
		}
		value := strings.Trim(m[2], "'")
		if m[2][0] == ':' {
			if len(binds) == 0 {
				return nil, refuse(1008, "not all variables bound")
			}
			value, binds = query.Text(binds[0].Value), binds[1:]
		}
		args[strings.ToUpper(m[1])] = value
	}
	if len(binds) > 0 {
		return nil, refuse(1036, "illegal variable name/number")
	}
	return args, nil
}

func readOptions(procedure, sum string) ([]string, error) {
	var options []string
	for _, term := range strings.FieldsFunc(strings.ToUpper(sum), func(r rune) bool { return r == '+' }) {
		option, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(term), "SYS."), "DBMS_LOGMNR.")
		if !ok || !slices.Contains(logmnrOptions[procedure], option) {
			return nil, notSimulated(procedure + " with the option " + option)
		}
		options = append(options, option)
	}
	return options, nil
}

// openFile opens whichever log the file holds now, which for an online member
// need not be the one that V$LOG last showed.
func (db *DB) openFile(name string) (logFile, error) {
	if db.sessionDice.strikes(db.faults.UnopenableLogs, 40, &db.fired.UnopenableLogs) {
		return logFile{}, refuse(1284, "file %s cannot be opened", name)
	}
	for _, t := range db.threads {
		for i, log := range t.groups {
			if log != nil && slices.Contains(memberNames(t.groupIndex(i)), name) {
				return logFile{log: log, online: true}, nil
			}
		}
	}
	for _, log := range slices.Backward(db.logs) {
		if log.archived && !log.deleted && log.archiveName() == name {
			return logFile{log: log}, nil
		}
	}
	return logFile{}, refuse(1284, "file %s cannot be opened", name)
}

func (s *session) addLogFile(name string, isNew bool) error {
	if isNew {
		s.mining = mining{incarnation: s.mining.incarnation}
	}
	file, err := s.db.openFile(name)
	if err != nil {
		return err
	}
	for _, other := range s.mining.files {
		if other.log == file.log {
			return refuse(1289, "cannot add duplicate logfile %s", name)
		}
		if other.log.incarnation != file.log.incarnation {
			return refuse(1287, "file %s is from a different database incarnation", name)
		}
	}
	s.mining.files, s.mining.started = append(s.mining.files, file), false
	return nil
}

// startLogmnr checks the two ends of the range, and nothing between them.
func (s *session) startLogmnr(startSCN, endSCN string, options []string) error {
	m := &s.mining
	m.started = false
	start, errStart := query.Int(cmp.Or(startSCN, "0"))
	end, errEnd := query.Int(cmp.Or(endSCN, "0"))
	switch {
	case errStart != nil || errEnd != nil:
		return cmp.Or(errStart, errEnd)
	case !slices.Contains(options, "DICT_FROM_ONLINE_CATALOG"):
		return notSimulated("mining without the online catalog")
	case len(m.files) == 0:
		return refuse(1292, "no log file has been specified for the current LogMiner session")
	case end != 0 && end < start:
		return refuse(1281, "SCN range specified is invalid")
	}
	if slices.ContainsFunc(m.files, func(f logFile) bool { return f.log.thread != m.files[0].log.thread }) {
		return notSimulated("mining several threads in one session")
	}
	if err := s.db.serverError(60); err != nil {
		return err
	}
	s.db.runWriter(s.db.threads[m.files[0].log.thread-1])
	slices.SortFunc(m.files, func(a, b logFile) int { return cmp.Compare(a.log.sequence, b.log.sequence) })
	first, next := m.files[0].log.first, m.files[len(m.files)-1].log.next
	if start != 0 && start < first || next != 0 && (start >= next || end > next) {
		return refuse(1291, "missing log file")
	}
	for i, file := range m.files {
		if !file.online && file.log.deleted {
			return refuse(1284, "file %s cannot be opened", file.log.archiveName())
		}
		if i > 0 && file.log.sequence != m.files[i-1].log.sequence+1 {
			s.db.fired.SkippedLogs++
		}
		m.files[i].records = file.log.records[:file.log.written]
	}
	m.started, m.start, m.end, m.options = true, cmp.Or(start, first), cmp.Or(end, math.MaxInt64), options
	return nil
}
