package selftest

import (
	"bytes"
	"context"
	"encoding/csv"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

// record mines the redo, even if the scenario was read through XStream.
func (o *Oracle) record(ctx context.Context, prefix string, from source.SCN, spillDir string) ([]byte, error) {
	var recorded bytes.Buffer
	live := o.logMiner(o.site.tables(prefix), spillDir, slog.New(slog.DiscardHandler))
	if err := live.Record(ctx, &logminer.Recording{From: from}, &recorded); err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(&recorded).ReadAll()
	if err != nil {
		return nil, err
	}
	var own bytes.Buffer
	err = csv.NewWriter(&own).WriteAll(ownRows(rows, o.Schema, prefix))
	return own.Bytes(), err
}

// ownRows keeps a recording's header, the rows and DDL of a scenario's tables
// but for grants, and their commits. It gives them all the schema as their user.
//
// A recording may also hold DDL on other objects, and a replicator's marks.
func ownRows(recording [][]string, schema, prefix string) [][]string {
	const opDDL, opCommit = "5", "7"
	header := recording[0]
	field := func(row []string, name string) *string { return &row[slices.Index(header, name)] }
	kept := [][]string{header}
	ownTransactions := map[string]bool{}
	for _, row := range recording[1:] {
		xid := *field(row, "XID")
		isOwn := *field(row, "SEG_OWNER") == schema && hasPrefix(*field(row, "TABLE_NAME"), prefix)
		switch *field(row, "OPERATION_CODE") {
		case opCommit:
			isOwn = ownTransactions[xid]
		case opDDL:
			statement := *field(row, "SQL_REDO")
			isOwn = strings.Contains(statement, prefix) && !strings.HasPrefix(statement, "GRANT")
		}
		if isOwn {
			ownTransactions[xid] = true
			*field(row, "USERNAME") = schema
			kept = append(kept, row)
		}
	}
	return kept
}
