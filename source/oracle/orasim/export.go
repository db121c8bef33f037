package orasim

import (
	"encoding/csv"
	"io"
	"time"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

var exportColumns = []string{
	"SCN", "TIMESTAMP", "THREAD#", "RS_ID", "SSN", "SRC_CON_ID", "XID", "USERNAME", "OPERATION_CODE", "OPERATION",
	"ROLLBACK", "SEG_OWNER", "TABLE_NAME", "DATA_OBJ#", "ROW_ID", "STATUS", "INFO", "CSF", "SQL_REDO",
}

// ExportCSV writes all redo since the last RESETLOGS, of every container, as an
// export of V$LOGMNR_CONTENTS. It reads as if mined with a redo dictionary:
// each row has the names of its own time.
func (db *DB) ExportCSV(w io.Writer) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	out := csv.NewWriter(w)
	if err := out.Write(exportColumns); err != nil {
		return err
	}
	l := &lens{nls: losslessNLS(), dbZone: db.dbZone, splitCharacters: db.faults.SplitCharacters}
	if len(db.threads) > 1 {
		return notSimulated("an export of several threads")
	}
	var order sequencer
	for _, log := range db.logs {
		if log.incarnation != db.incarnation {
			continue
		}
		var rows []*record
		for _, r := range log.records {
			rows = order.next(rows, r)
		}
		for _, r := range rows {
			if r.op == opMissingSCN { // an export with one is refused, whatever else it holds
				continue
			}
			if err := db.export(out, &content{record: r, lens: l, naming: l.resolve(r)}); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

func (db *DB) export(out *csv.Writer, row *content) error {
	row.rest = row.lens.sqlRedo(row.record, row.naming)
	for more := true; more; more = row.rest != "" {
		row.fragment, row.rest = row.lens.cut(row.rest)
		db.fired.count(row)
		fields := make([]string, len(exportColumns))
		for i, name := range exportColumns {
			value := contentValues[name](row)
			if at, ok := value.(time.Time); ok {
				value = at.Format(time.DateTime)
			}
			fields[i] = query.Text(value)
		}
		if err := out.Write(fields); err != nil {
			return err
		}
	}
	return nil
}
