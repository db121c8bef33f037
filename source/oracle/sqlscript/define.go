package sqlscript

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// Redo gives an old row's values by their slots, and NULL for a column that is
// younger than the row. So a definition is more than its CREATE TABLE: the
// script goes through steps that leave the same slots and the same initial values.

// Define returns statements from which Tables gets the table's definition back.
func Define(t *schema.Table) (string, error) {
	w := &definer{want: t, name: qualified(t.Name)}
	columns, unused := w.slots()
	first := 1
	for first < len(columns) && columns[first].Name != "" && columns[first].Initial.State == schema.Null {
		first++
	}
	w.create(columns[:first])
	for _, c := range columns[first:] {
		if c.Name == "" {
			w.hide()
		} else {
			w.add(c)
		}
	}
	for _, name := range unused {
		w.alter("SET UNUSED (%s)", quote(name))
	}
	for _, name := range t.Storage.Virtual {
		w.alter("ADD (%s AS (0)) /* its expression is not known */", quote(name))
	}
	w.addKeys()
	w.addForeignKeys()
	if w.err != nil {
		return "", fmt.Errorf("write the definition of %s: %w", t.Name, w.err)
	}
	return w.script.String(), nil
}

func quote(name string) string { return `"` + name + `"` }

func qualified(n schema.Name) string { return quote(n.Owner) + "." + quote(n.Table) }

// A definer writes statements, and follows them as a reader of the script will.
type definer struct {
	want, has *schema.Table
	name      string
	script    strings.Builder
	keys      int // how many are in the CREATE TABLE
	err       error
}

func (w *definer) run(text string) {
	if w.err != nil {
		return
	}
	s, _ := ddl.Parse(text, "")
	w.has, w.err = s.Apply(w.has)
	w.script.WriteString(text + ";\n")
}

func (w *definer) alter(format string, args ...any) {
	w.run("ALTER TABLE " + w.name + " " + fmt.Sprintf(format, args...))
}

// slots returns what the stored row holds, in order: a column without a name
// for a hidden slot, and a stand-in for each unused one. The first is a column
// without an initial value, as in any table.
func (w *definer) slots() (columns []schema.Column, unused []string) {
	columns = slices.Clone(w.want.Columns)
	for _, slot := range w.want.Storage.Hidden {
		columns = append(columns, schema.Column{Slot: slot})
	}
	standIn := func(slot int) schema.Column {
		unused = append(unused, "unused "+strconv.Itoa(slot))
		return schema.Column{Name: unused[len(unused)-1], Type: schema.Type{Kind: schema.Number}, Slot: slot}
	}
	for _, slot := range w.want.Storage.Unused {
		columns = append(columns, standIn(slot))
	}
	const last = 1 << 30 // for XMLTYPE, to which the catalog gives no slot
	slices.SortStableFunc(columns, func(a, b schema.Column) int { return cmp.Or(a.Slot, last) - cmp.Or(b.Slot, last) })
	if len(columns) == 0 || columns[0].Name == "" || columns[0].Initial.State != schema.Null {
		columns = slices.Insert(columns, 0, schema.Column{Name: scaffold, Type: schema.Type{Kind: schema.Number}})
	}
	return columns, unused
}

// scaffold is a column that is dropped again at once.
const scaffold = "for the layout"

func (w *definer) spell(c schema.Column) string {
	typ := c.Type.String()
	inBytes := (c.Type.Kind == schema.Char || c.Type.Kind == schema.Varchar) && !c.Type.Chars
	if inBytes && !slices.Contains(w.want.Storage.Details.Unitless, c.ID) {
		typ = strings.TrimSuffix(typ, ")") + " BYTE)"
	}
	text := quote(c.Name) + " " + typ
	if c.Default != "" {
		text += " DEFAULT " + closed(c.Default)
	}
	if !c.NotNull {
		return text
	}
	for _, constraint := range w.want.Storage.Details.NotNulls {
		if constraint.Column == c.ID {
			return text + " " + named(constraint.Name) + "NOT NULL"
		}
	}
	return text + " NOT NULL"
}

// named begins a constraint that may have a name.
func named(name string) string {
	if name == "" {
		return ""
	}
	return "CONSTRAINT " + quote(name) + " "
}

// closed ends the comment in which an expression from the catalog may end.
func closed(expression string) string {
	if strings.Contains(expression, "--") {
		return expression + "\n"
	}
	return expression
}

func (w *definer) create(columns []schema.Column) {
	var lines []string
	for _, c := range columns {
		lines = append(lines, "  "+w.spell(c))
	}
	// The oldest keys stand here, if their columns do.
	var organization string
	for _, key := range w.want.Storage.Constraints {
		if slices.ContainsFunc(key.Columns, func(id int) bool { return (&schema.Table{Columns: columns}).Index(id) < 0 }) {
			break
		}
		w.keys++
		lines = append(lines, "  "+w.spellKey(key))
		if key.Primary && w.want.Storage.IndexOrganized {
			organization = " ORGANIZATION INDEX"
		}
	}
	details := w.want.Storage.Details
	if details.Cluster.Table != "" {
		organization += " CLUSTER " + qualified(details.Cluster) + " (" + quote(columns[0].Name) + ")"
	}
	if details.Tablespace != "" {
		organization += " TABLESPACE " + quote(details.Tablespace)
	}
	w.run("CREATE TABLE " + w.name + " (\n" + strings.Join(lines, ",\n") + "\n)" + organization)
}

// add gives a column its initial value as a default, and then its own. Being NOT NULL meanwhile, it gets no hidden slot.
func (w *definer) add(c schema.Column) {
	first := c
	first.Default = initialDefault(c)
	if first.Default != "" {
		first.NotNull = true
	}
	w.alter("ADD (%s)", w.spell(first))
	if first.Default != c.Default {
		w.alter("MODIFY (%s DEFAULT %s)", quote(c.Name), closed(cmp.Or(c.Default, "NULL")))
	}
	if first.NotNull != c.NotNull {
		w.alter("MODIFY (%s NULL)", quote(c.Name))
	}
	if w.err == nil && w.has.IndexOfName(scaffold) >= 0 {
		w.alter("DROP COLUMN %s", quote(scaffold))
	}
}

// initialDefault returns an expression that gives older rows the column's initial value.
func initialDefault(c schema.Column) string {
	if c.Initial.State == schema.Null {
		return ""
	}
	text := "'" + strings.ReplaceAll(c.Initial.Text, "'", "''") + "'"
	clock := strings.NewReplacer("T", " ", "Z", " +00:00", "+", " +").Replace(text)
	for _, expression := range []string{c.Default, text, c.Initial.Text, "HEXTORAW(" + text + ")", "TIMESTAMP " + clock} {
		if expression != "" && ddl.Constant(expression, c.Type) == c.Initial {
			return expression
		}
	}
	return "not_known()"
}

// hide takes one hidden slot.
func (w *definer) hide() {
	if w.err != nil {
		return
	}
	if w.has.IndexOfName(scaffold) >= 0 { // it is the only column so far, and cannot go yet
		w.alter(`ADD ("%s 2" NUMBER DEFAULT 0)`, scaffold)
		w.alter(`DROP COLUMN "%s 2"`, scaffold)
		return
	}
	before := len(w.has.Storage.Hidden)
	w.alter("ADD (%s NUMBER DEFAULT 0)", quote(scaffold))
	w.alter("DROP COLUMN %s", quote(scaffold))
	if w.err == nil && len(w.has.Storage.Hidden) == before {
		w.alter("ROW ARCHIVAL")
	}
}

func (w *definer) addKeys() {
	for _, key := range w.want.Storage.Constraints[w.keys:] {
		w.alter("ADD %s", w.spellKey(key))
	}
}

// addForeignKeys gives a doubtful key a parent of which nothing is known, which keeps the doubt.
func (w *definer) addForeignKeys() {
	for _, key := range w.want.Storage.Details.ForeignKeys {
		if key.Doubtful || key.Parent.Table == "" {
			key.Parent = schema.Name{Owner: w.want.Name.Owner, Table: notKnown}
		}
		text := named(key.Name) + "FOREIGN KEY " + w.list(key.Columns) + " REFERENCES " + qualified(key.Parent)
		if key.Cascades {
			text += " ON DELETE CASCADE"
		}
		if key.Disabled && !key.Doubtful {
			text += " DISABLE"
		}
		w.alter("ADD %s", text)
		if key.Partitions {
			w.alter("MODIFY PARTITION BY REFERENCE (%s)", quote(key.Name))
		}
	}
}

// notKnown stands for a name that the definition lacks.
const notKnown = "not known"

// list spells the columns with those ids.
func (w *definer) list(ids []int) string {
	var names []string
	for _, id := range ids {
		name := notKnown // a virtual column
		if i := w.want.Index(id); i >= 0 {
			name = w.want.Columns[i].Name
		}
		names = append(names, quote(name))
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (w *definer) spellKey(key schema.Constraint) string {
	kind := "UNIQUE"
	if key.Primary {
		kind = "PRIMARY KEY"
	}
	text := named(key.Name) + kind + " " + w.list(key.Columns)
	if key.Deferrable {
		text += " DEFERRABLE"
	}
	if key.Disabled {
		text += " DISABLE"
	}
	return text
}
