package orasim

// An operation is an OPERATION_CODE.
type operation int

const (
	opInternal    operation = 0
	opInsert      operation = 1
	opDelete      operation = 2
	opUpdate      operation = 3
	opDDL         operation = 5
	opStart       operation = 6
	opCommit      operation = 7
	opLocator     operation = 9
	opWrite       operation = 10
	opTrim        operation = 11
	opErase       operation = 29
	opXMLBegin    operation = 68
	opXMLWrite    operation = 70
	opXMLEnd      operation = 71
	opStringBegin operation = 91
	opStringWrite operation = 92
	opStringEnd   operation = 93
	opRollback    operation = 36
	opUnsupported operation = 255
)

var operationNames = map[operation]string{
	opInternal: "INTERNAL", opInsert: "INSERT", opDelete: "DELETE", opUpdate: "UPDATE", opDDL: "DDL",
	opStart: "START", opCommit: "COMMIT", opRollback: "ROLLBACK", opUnsupported: "UNSUPPORTED",
	opLocator: "INTERNAL", opWrite: "LOB_WRITE", opTrim: "LOB_TRIM", opErase: "LOB_ERASE",
	opXMLBegin: "XML DOC BEGIN", opXMLWrite: "XML DOC WRITE", opXMLEnd: "XML DOC END",
	opStringBegin: "32K_BEGIN", opStringWrite: "32K_WRITE", opStringEnd: "32K_END",
}

func (c *content) shownStatus() any { return when(c.naming.raw || c.piece != nil, 2, 0) }
