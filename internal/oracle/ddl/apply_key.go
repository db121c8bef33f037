package ddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// maxKeyColumns is Oracle's own limit.
const maxKeyColumns = 32

func (k keyDef) add(t *schema.Table) error {
	if len(k.columns) > maxKeyColumns {
		return fmt.Errorf("a key has more than %d columns", maxKeyColumns)
	}
	if !k.stored(t) {
		return nil
	}
	ids, err := columnIDs(t, k.columns)
	switch {
	case err != nil:
		return err
	case k.primary && primaryIndex(t) >= 0:
		return errors.New("the table has a primary key already")
	case k.name != "" && namedIndex(t, k.name) >= 0:
		return duplicateConstraint(k.name)
	}
	t.Storage.Constraints = append(t.Storage.Constraints,
		schema.Constraint{Name: k.name, Primary: k.primary, Columns: ids, Disabled: k.valid == no, Deferrable: k.deferrable})
	return nil
}

// stored is false for a key with a virtual column or an object's attribute.
// Rows do not carry those, so such a key is not recorded.
func (k keyRef) stored(t *schema.Table) bool {
	return !slices.ContainsFunc(k.columns, func(name string) bool {
		return strings.Contains(name, attributeMark) || slices.Contains(t.Storage.Virtual, name)
	})
}

var systemName = regexp.MustCompile(`^SYS_C\d+$`)

// find returns the key's position among the table's, or -1 for a constraint of
// a kind that is not recorded. affected says whether the statement would change
// a given key, for when the name is one that Oracle chose and may be that key's.
func (k keyRef) find(t *schema.Table, affected func(schema.Constraint) bool) (int, error) {
	keys := t.Storage.Constraints
	switch {
	case k.name != "":
		i := namedIndex(t, k.name)
		// A table comes back from the recycle bin with its constraints renamed.
		recycled, system := strings.HasPrefix(k.name, "BIN$"), systemName.MatchString(k.name)
		suspect := func(c schema.Constraint) bool { return (recycled || system && c.Name == "") && affected(c) }
		if !knowsConstraint(t, k.name) && slices.ContainsFunc(keys, suspect) {
			return -1, fmt.Errorf("%w: constraint %s may be a key that Oracle named", ErrUnclear, k.name)
		}
		return i, nil
	case k.primary:
		i := primaryIndex(t)
		if i < 0 && len(t.Storage.Virtual) == 0 {
			return -1, errors.New("the table has no primary key")
		}
		return i, nil
	case !k.stored(t):
		return -1, nil
	}
	ids, err := columnIDs(t, k.columns)
	if err != nil {
		return -1, err
	}
	i := slices.IndexFunc(keys, func(c schema.Constraint) bool { return !c.Primary && slices.Equal(c.Columns, ids) })
	if i < 0 {
		return -1, fmt.Errorf("the table has no unique key (%s)", strings.Join(k.columns, ", "))
	}
	return i, nil
}

func anyKey(schema.Constraint) bool { return true }

func (k keyRef) drop(t *schema.Table) error {
	i, err := k.find(t, anyKey)
	if i >= 0 {
		removeKey(t, i)
	}
	return err
}

func (k keyRef) rename(t *schema.Table, to string) error {
	if namedIndex(t, to) >= 0 {
		return duplicateConstraint(to)
	}
	i, err := k.find(t, anyKey)
	if i >= 0 {
		t.Storage.Constraints[i].Name = to
	} else {
		renameConstraint(t, k.name, to)
	}
	return err
}

func (k keyRef) setDisabled(disabled bool) action {
	return func(t *schema.Table) error {
		i, err := k.find(t, func(c schema.Constraint) bool { return c.Disabled != disabled })
		if i < 0 {
			return err
		}
		if disabled {
			release(t, t.Storage.Constraints[i])
		}
		t.Storage.Constraints[i].Disabled = disabled
		return nil
	}
}

func removeKey(t *schema.Table, i int) {
	release(t, t.Storage.Constraints[i])
	t.Storage.Constraints = slices.Delete(t.Storage.Constraints, i, i+1)
}

// release makes the columns of a primary key nullable as the key ceases to
// hold. A definition does not record whether they were also declared NOT NULL,
// and a target that is too strict would refuse rows.
func release(t *schema.Table, key schema.Constraint) {
	if key.Primary && !key.Disabled {
		setNotNull(t, key.Columns, false)
	}
}

func requirePrimaryColumns(t *schema.Table) {
	if i := primaryIndex(t); i >= 0 && !t.Storage.Constraints[i].Disabled {
		setNotNull(t, t.Storage.Constraints[i].Columns, true)
	}
}

func setNotNull(t *schema.Table, ids []int, notNull bool) {
	for _, id := range ids {
		t.Columns[t.Index(id)].NotNull = notNull
	}
}

func columnIDs(t *schema.Table, names []string) ([]int, error) {
	ids := make([]int, 0, len(names))
	for _, name := range names {
		i := t.IndexOfName(name)
		if i < 0 {
			return nil, noSuchColumn(name)
		}
		if slices.Contains(ids, t.Columns[i].ID) {
			return nil, fmt.Errorf("column %s is listed twice", name)
		}
		ids = append(ids, t.Columns[i].ID)
	}
	return ids, nil
}

func primaryIndex(t *schema.Table) int {
	return slices.IndexFunc(t.Storage.Constraints, func(c schema.Constraint) bool { return c.Primary })
}

func namedIndex(t *schema.Table, name string) int {
	return slices.IndexFunc(t.Storage.Constraints, func(c schema.Constraint) bool { return c.Name == name })
}

func duplicateConstraint(name string) error {
	return fmt.Errorf("the table has a constraint %s already", name)
}
