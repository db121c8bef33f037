package db2

import (
	"context"
	"regexp"
	"strings"

	"github.com/redoline/redoline/schema"
)

// initial returns what the targets' rows get in a new column. It is Unknown,
// which has a snapshot bring the column, unless the table itself shows that every
// other value is on its way: the column may have been written before Capture knew of it.
func (d *database) initial(
	ctx context.Context, before *schema.Table, found *description, c schema.Column, after sequence,
) (schema.Value, error) {
	unknown := schema.Value{State: schema.Unknown}
	own := found.own[c.Name].fill
	value, ok := constant(c.Type, own)
	if captured, _ := constant(c.Type, found.cd[c.Name].fill); !ok || captured != value || c.Type.Kind == schema.Other {
		return unknown, nil // the changes that were captured earlier have the change-data table's default
	}

	name := quote(c.Name)
	query, args := "SELECT 1 FROM "+qualified(before.Name)+" T WHERE T."+name+" IS NOT NULL", []any(nil)
	if value.State == schema.Known {
		expression, arg, err := bound(c.Type, value.Text)
		if err != nil {
			return unknown, err
		}
		query, args = "SELECT 1 FROM "+qualified(before.Name)+" T WHERE (T."+name+" IS NULL OR T."+name+" <> "+expression+")", []any{arg}
	}
	if len(before.Key) > 0 && !isLOB(c.Type) {
		query += " AND NOT EXISTS (SELECT 1 FROM " + qualified(found.of.cd.name) + " C" +
			" WHERE C.IBMSNAP_COMMITSEQ > ? AND C." + name + " = T." + name
		for _, i := range before.KeyIndexes() {
			key := quote(before.Columns[i].Name)
			query += " AND C." + key + " = T." + key
		}
		query, args = query+")", append(args, []byte(after))
	}
	if missed, err := d.first(ctx, query, args, new(int)); missed || err != nil {
		return unknown, err
	}
	return value, nil
}

var quoted = regexp.MustCompile(`^'((?:[^']|'')*)'$`)

// constant reads a default that is NULL, a number or a string. Any other is Unknown.
func constant(t schema.Type, fill word) (_ schema.Value, ok bool) {
	text, err := string(fill), error(nil)
	switch m := quoted.FindStringSubmatch(text); {
	case text == "" || text == "NULL":
		return schema.Value{}, true
	case t.Kind == schema.Number:
		text, err = t.Parse(text)
		ok = err == nil
	case m != nil && (family(t) == "CHARACTER" || family(t) == "VARCHAR") && t.IsText():
		text, ok = t.Pad(strings.ReplaceAll(m[1], "''", "'")), true
	}
	if !ok || !t.Holds(text) {
		return schema.Value{State: schema.Unknown}, false
	}
	return schema.Text(text), true
}
