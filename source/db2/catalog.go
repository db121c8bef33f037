package db2

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A column is a row of SYSCAT.COLUMNS.
type column struct {
	schema.Column
	// fill is its default, or "?" if Db2 computes it.
	fill word
}

func (d *database) columns(ctx context.Context, n schema.Name) (all []column, err error) {
	var name, typeOwner, typeName, units, nulls, generated, fill word
	var t declared
	err = d.each(ctx, `SELECT COLNAME, TYPESCHEMA, TYPENAME, LENGTH, SCALE, CODEPAGE, TYPESTRINGUNITS, `+
		`COALESCE(STRINGUNITSLENGTH, 0), NULLS, GENERATED, "DEFAULT"`+
		" FROM SYSCAT.COLUMNS WHERE TABSCHEMA = CAST(? AS VARCHAR(128)) AND TABNAME = CAST(? AS VARCHAR(128)) ORDER BY COLNO",
		[]any{n.Owner, n.Table},
		[]any{&name, &typeOwner, &typeName, &t.length, &t.scale, &t.codePage, &units, &t.characters, &nulls, &generated, &fill},
		func() error {
			t.owner, t.name, t.units = string(typeOwner), string(typeName), string(units)
			if generated != "" {
				fill = "?"
			}
			id := len(all) + 1
			all = append(all, column{schema.Column{ID: id, Slot: id, Name: string(name), Type: t.exact(), NotNull: nulls == "N"}, fill})
			return nil
		})
	return all, err
}

// keys adds a table's unique indexes to it, but for those on expressions.
func (d *database) keys(ctx context.Context, t *schema.Table) error {
	var index, last int
	var name, rule, of word
	var keys []schema.Constraint
	err := d.each(ctx, "SELECT I.IID, I.INDNAME, I.UNIQUERULE, U.COLNAME FROM SYSCAT.INDEXES I"+
		" JOIN SYSCAT.INDEXCOLUSE U ON U.INDSCHEMA = I.INDSCHEMA AND U.INDNAME = I.INDNAME"+
		" WHERE I.TABSCHEMA = CAST(? AS VARCHAR(128)) AND I.TABNAME = CAST(? AS VARCHAR(128))"+
		" AND I.UNIQUERULE IN ('P', 'U') AND U.COLORDER <> 'I' ORDER BY I.IID, U.COLSEQ",
		[]any{t.Name.Owner, t.Name.Table}, []any{&index, &name, &rule, &of}, func() error {
			if keys == nil || index != last {
				keys, last = append(keys, schema.Constraint{Name: string(name), Primary: rule == "P"}), index
			}
			k := &keys[len(keys)-1]
			k.Columns = append(k.Columns, t.IndexOfName(string(of))+1)
			return nil
		})
	t.Storage.Constraints = slices.DeleteFunc(keys, func(k schema.Constraint) bool { return slices.Contains(k.Columns, 0) })
	t.Key = t.NaturalKey()
	return err
}

// A description is a registered table and its change-data table, as the catalog had them.
type description struct {
	// of is the registration at that time.
	of    registration
	table *schema.Table
	// own and cd are the columns of the two, by name.
	own, cd map[string]column
	// denied is set if the user may not read one of them.
	denied error
	at     time.Time
}

func (d *database) describe(ctx context.Context, r *registration) (*description, error) {
	own, err := d.columns(ctx, r.source.name)
	if err != nil {
		return nil, err
	}
	cd, err := d.columns(ctx, r.cd.name)
	if err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("%s has just left the catalog", r.source.name)
	}
	t := &schema.Table{Name: r.source.name, Storage: schema.Storage{Objects: []int64{r.source.id(), r.cd.id()}, LastColumn: len(own)}}
	found := &description{of: *r, table: t, own: map[string]column{}, cd: map[string]column{}, at: time.Now()}
	for _, c := range own {
		t.Columns, found.own[c.Name] = append(t.Columns, c.Column), c
	}
	for _, c := range cd {
		found.cd[c.Name] = c
	}
	for _, n := range []schema.Name{r.source.name, r.cd.name} {
		if _, err := d.first(ctx, "SELECT 1 FROM "+qualified(n)+" WHERE 1 = 0", nil, new(int)); refused(err) {
			found.denied = fixable{
				fmt.Errorf("%s cannot be read (%w); grant SELECT on it", n, err),
				"GRANT SELECT ON " + qualified(n) + " TO USER " + quote(strings.ToUpper(d.user)),
			}
		} else if err != nil {
			return nil, err
		}
	}
	return found, d.keys(ctx, t)
}

// holds reports whether the description is still good for a registration.
func (d *description) holds(r *registration) bool {
	return d != nil && d.of.source == r.source && d.of.cd == r.cd && d.of.split == r.split && d.of.mark == r.mark &&
		(d.denied == nil || time.Since(d.at) < 10*time.Second)
}

// lacks says why the changes to a table of that definition cannot be had from the change-data table, or nothing.
func (d *description) lacks(t *schema.Table) error {
	if d.denied != nil {
		return d.denied
	}
	prefixes := []word{""}
	if d.of.split != "Y" {
		prefixes = append(prefixes, d.of.mark)
		if d.of.mark == "" {
			return errors.New("its updates are captured without their old values, which hides a change of key; " +
				"register it with UPDATE AS DELETE INSERT ON")
		}
	}
	alter := "ALTER TABLE " + qualified(d.of.cd.name)
	for _, c := range t.Columns {
		for _, prefix := range prefixes {
			name := string(prefix) + c.Name
			switch have, ok := d.cd[name]; {
			case c.Type.Kind == schema.Other, isLOB(c.Type) && (ok || prefix != ""):
			case isLOB(c.Type):
				return fixable{
					fmt.Errorf("%s lacks the indicator for column %s; add it", d.of.cd.name, name),
					alter + " ADD COLUMN " + quote(name) + " CHAR(1)",
				}
			case !ok:
				return fixable{
					fmt.Errorf("%s lacks column %s; add it", d.of.cd.name, name),
					alter + " ADD COLUMN " + quote(name) + " " + c.Type.Name,
				}
			case !widens(c.Type, have.Type):
				return fixable{fmt.Errorf("column %s is %s, but %s in %s; alter that too", name, c.Type.Name, have.Type.Name, d.of.cd.name),
					alter + " ALTER COLUMN " + quote(name) + " SET DATA TYPE " + c.Type.Name}
			}
		}
	}
	return nil
}

// unregistered returns those of the tables that Capture does not know, and that are not its own.
func (d *database) unregistered(
	ctx context.Context, tables filter.Tables, registered map[schema.Name]*registration,
) (names []schema.Name, err error) {
	var owner, table word
	err = d.each(ctx, "SELECT TABSCHEMA, TABNAME FROM SYSCAT.TABLES T WHERE TYPE = 'T'"+
		" AND TABSCHEMA NOT LIKE 'SYS%' AND TABNAME NOT LIKE 'IBMSNAP%' AND TABNAME NOT LIKE 'IBMQREP%'"+
		" AND NOT EXISTS (SELECT 1 FROM SYSCAT.COLUMNS C"+
		" WHERE C.TABSCHEMA = T.TABSCHEMA AND C.TABNAME = T.TABNAME AND C.COLNAME = 'IBMSNAP_COMMITSEQ')"+
		" ORDER BY TABSCHEMA, TABNAME",
		nil, []any{&owner, &table}, func() error {
			if n := nameOf(owner, table); tables.Match(n) && registered[n] == nil {
				names = append(names, n)
			}
			return nil
		})
	return names, err
}
