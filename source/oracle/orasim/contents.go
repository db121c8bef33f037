package orasim

import (
	"cmp"
	"strings"
)

// A content is one row of V$LOGMNR_CONTENTS: a record, or a fragment of one.
type content struct {
	*record
	lens           *lens
	naming         naming
	fragment, rest string
}

var contentColumns = strings.Fields(`ABS_FILE# AUDIT_SESSIONID CLIENT_ID COMMIT_SCN COMMIT_TIMESTAMP CON_ID
	CSCN CSF DATA_BLK# DATA_OBJ# DATA_OBJD# DATA_OBJV# EDITION_NAME INFO MACHINE_NAME OBJECT_ID OPERATION
	OPERATION_CODE OS_USERNAME PXID PXIDSLT PXIDSQN PXIDUSN RBABLK RBABYTE RBASQN REDO_VALUE REL_FILE# ROLLBACK
	ROW_ID RS_ID SAFE_RESUME_SCN SCN SEG_NAME SEG_OWNER SEG_TYPE SEG_TYPE_NAME SEQUENCE# SERIAL# SESSION#
	SESSION_INFO SQL_REDO SQL_UNDO SRC_CON_DBID SRC_CON_GUID SRC_CON_ID SRC_CON_NAME SRC_CON_UID SSN START_SCN
	START_TIMESTAMP STATUS TABLE_NAME TABLE_SPACE THREAD# TIMESTAMP TX_NAME UBABLK UBAFIL UBAREC UBASQN
	UNDO_VALUE USERNAME XID XIDSLT XIDSQN XIDUSN`)

// contentValues computes the columns that are not always NULL.
var contentValues = map[string]func(*content) any{
	"SCN":            func(c *content) any { return c.scn },
	"TIMESTAMP":      func(c *content) any { return c.at },
	"THREAD#":        func(c *content) any { return c.thread },
	"RS_ID":          func(c *content) any { return c.rsID },
	"SSN":            func(*content) any { return 0 },
	"RBASQN":         func(c *content) any { return c.address.sequence },
	"RBABLK":         func(c *content) any { return c.address.block },
	"RBABYTE":        func(c *content) any { return c.address.offset },
	"XID":            func(c *content) any { return c.shownXID().bytes() },
	"PXID":           func(c *content) any { return c.shownXID().bytes() },
	"XIDUSN":         func(c *content) any { return int64(c.shownXID().segment) },
	"XIDSLT":         func(c *content) any { return int64(c.shownXID().slot) },
	"XIDSQN":         func(c *content) any { return int64(c.shownXID().sequence) },
	"SRC_CON_ID":     func(c *content) any { return c.catalog.id },
	"SRC_CON_NAME":   func(c *content) any { return c.catalog.name },
	"OPERATION":      func(c *content) any { return cmp.Or(operationNames[c.op], noiseNames[c.op]) },
	"OPERATION_CODE": func(c *content) any { return int(c.op) },
	"ROLLBACK":       func(c *content) any { return when(c.undo, 1, 0) },
	"SEG_OWNER":      func(c *content) any { return c.shownName(c.naming.owner) },
	"TABLE_NAME":     func(c *content) any { return c.shownName(c.naming.name) },
	"SEG_NAME":       (*content).segmentName,
	"DATA_OBJ#":      func(c *content) any { return c.segment.id },
	"DATA_OBJD#":     func(c *content) any { return c.segment.dataID },
	"DATA_OBJV#":     (*content).objectVersion,
	"ROW_ID":         func(c *content) any { return cmp.Or(c.rowID, placeholderRowID) },
	"USERNAME":       func(c *content) any { return when(c.startSCN < c.lens.startSCN, "UNKNOWN", c.user) },
	"STATUS":         (*content).shownStatus,
	"INFO":           (*content).shownInfo,
	"SQL_REDO":       func(c *content) any { return c.fragment },
	"CSF":            func(c *content) any { return when(c.rest != "", 1, 0) },
}

// Value implements query.Row.
func (c *content) Value(column int) any {
	if value := contentValues[contentColumns[column]]; value != nil {
		return value(c)
	}
	return nil
}

func (c *content) shownXID() xid {
	if c.zeroXID {
		return xid{}
	}
	return when(c.partialXID, c.xid.partial(), c.xid)
}

// shownName gives the rows of a purged segment both forms that Oracle has been
// seen to use: no name at all, or one made of its id.
func (c *content) shownName(name string) string {
	return when(c.naming.state == purged && c.segment.id%2 == 0, "", name)
}

func (c *content) segmentName() any {
	if c.segment.Name == "" || c.naming.state == purged {
		return c.shownName(c.naming.name)
	}
	return c.naming.name + "," + c.segment.Name
}

func (c *content) objectVersion() any {
	if c.def == nil {
		return 0
	}
	return c.def.version
}

func (c *content) shownInfo() any {
	if c.naming.raw {
		return when(c.naming.state == purged, "Dictionary Mismatch", "Dictionary Version Mismatch")
	}
	return c.info
}

func when[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
