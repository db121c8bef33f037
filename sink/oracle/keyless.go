package oracle

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// applyKeyless first pairs each change with a ROWID, so that none takes a row
// that another has just written. The ROWID goes with a row as one more value.
func (b batch) applyKeyless(changes []schema.RowChange) error {
	wanted, images := map[string]int{}, make([]string, len(changes))
	for i, c := range changes {
		if c.Op != schema.Insert {
			images[i] = fmt.Sprintf("%#v", c.Before)
			wanted[images[i]]++
		}
	}
	var deletes, updates, inserts []schema.Row
	found := map[string][]string{}
	for i, c := range changes {
		if c.Op == schema.Insert {
			inserts = append(inserts, c.After)
			if hasUnknown(c.After) {
				return sink.ErrNoRow
			}
			continue
		}
		ids, known := found[images[i]]
		if !known {
			var err error
			ids, err = b.find(c.Before, wanted[images[i]])
			if err != nil {
				return err
			}
		}
		found[images[i]] = ids[1:]
		if c.Op == schema.Delete {
			deletes = append(deletes, append(slices.Clip(c.Before), schema.Text(ids[0])))
		} else {
			updates = append(updates, append(slices.Clip(c.After), schema.Text(ids[0])))
		}
	}
	if err := b.runOnEach(deletes, b.deletion(byRowID), sink.ErrNoMatch); err != nil {
		return err
	}
	if err := b.runOnEach(updates, b.update(byRowID), sink.ErrNoMatch); err != nil {
		return err
	}
	_, err := b.run(inserts, b.insertion)
	return err
}

func byRowID(bound *binds, rows []schema.Row) string {
	return "ROWID = CHARTOROWID(" + bound.add(array(rows, func(row schema.Row) string { return row[len(row)-1].Text })) + ")"
}

// find returns the ROWIDs of n rows that have the old values. What SQL cannot
// compare, and what is unknown, is fetched and compared here.
func (b batch) find(old schema.Row, n int) (ids []string, err error) {
	bound := &binds{dialect: b.dialect}
	selected, conditions := []string{"ROWIDTOCHAR(ROWID)"}, []string{"1 = 1"}
	var fetched []int
	for i, c := range b.columns {
		switch {
		case old[i].State == schema.Null:
			conditions = append(conditions, c.quoted+" IS NULL")
		case old[i].State == schema.Unknown || isUnbounded(c.Type):
			selected = append(selected, c.asText(), c.presence())
			fetched = append(fetched, i)
		case c.Kind == schema.TimestampTZ: // = would disregard the offset
			bound.value(c, []schema.Row{old}, i)
			conditions = append(conditions, fmt.Sprintf("%s = :%d", c.asText(), len(bound.args)))
		default:
			conditions = append(conditions, c.quoted+" = "+bound.value(c, []schema.Row{old}, i))
		}
	}
	if fetched == nil {
		conditions = append(conditions, "ROWNUM <= "+bound.add([]int64{int64(n)}))
	}
	if bound.err != nil {
		return nil, bound.err
	}

	var first []string
	err = each(b.ctx, b.conn, func(row []string) error {
		for j, i := range fetched {
			text, present := row[2*j+1], row[2*j+2] != ""
			if b.columns[i].IsBinary() {
				text = hex.EncodeToString([]byte(text))
			} else {
				text = unspell(b.columns[i].Type, text)
			}
			if old[i].State == schema.Known && (text != old[i].Text || !present) {
				return nil
			}
		}
		ids = append(ids, row[0])
		if first == nil {
			first = row
		} else if !slices.Equal(first[1:], row[1:]) {
			return sink.ErrNoMatch
		}
		return nil
	}, fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), b.table, strings.Join(conditions, " AND ")),
		bound.single()...)
	if err == nil && len(ids) < n {
		return nil, sink.ErrNoMatch
	}
	return ids, err
}

// asText returns the expression that selects a column without the driver's losses.
func (c column) asText() string {
	format := "%s"
	switch c.Kind {
	case schema.Date:
		format = "TO_CHAR(%s, " + ora.DateMask + ")"
	case schema.Timestamp, schema.TimestampLTZ:
		format = "TO_CHAR(%s, " + ora.TimestampMask + ")"
	case schema.TimestampTZ:
		format = "TO_CHAR(%s, " + ora.ZonedMask + ")"
	case schema.IntervalYM, schema.IntervalDS:
		format = "TO_CHAR(%s)"
	case schema.XML:
		format = "XMLTYPE.GETCLOBVAL(%s)"
	case schema.JSON:
		format = "JSON_SERIALIZE(%s RETURNING CLOB)"
	case schema.Vector:
		format = "VECTOR_SERIALIZE(%s RETURNING CLOB)"
	case schema.Boolean:
		format = "TO_NUMBER(%s)"
	}
	if ora.MayBeTiny(c.Type) {
		format = ora.ExactNumber
	}
	return fmt.Sprintf(format, c.quoted)
}

// presence returns an expression that tells an empty LOB from NULL.
func (c column) presence() string {
	if isLOB(c.Type) {
		return "LENGTH(" + c.quoted + ")"
	}
	return "1"
}
