package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// ErrRequest is wrapped by the error for a request that makes no sense as it stands.
var ErrRequest = errors.New("nothing was requested")

// IsCalled reports whether an operator's spelling stands for a name. It is OWNER.TABLE or just TABLE, in any letter case.
func IsCalled(spelling string, n schema.Name) bool {
	spelling = strings.ReplaceAll(spelling, `"`, "")
	return strings.EqualFold(spelling, n.String()) || strings.EqualFold(spelling, n.Table)
}

// WasCalled reports whether a spelling stands for any name that the table has had.
func (t Table) WasCalled(spelling string) bool {
	return slices.ContainsFunc(t.names, func(n schema.Name) bool { return IsCalled(spelling, n) })
}

// NoSuchTable returns the error for a spelling that stands for no table.
func NoSuchTable(spelling string) error {
	return fmt.Errorf("there is no table %s; redoline status lists them", spelling)
}

// Find returns the tables that a spelling stands for. Several may have had one name.
func (s *Status) Find(spelling string) ([]Table, error) {
	var found []Table
	for _, t := range s.Tables {
		if t.WasCalled(spelling) {
			found = append(found, t)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: %w", ErrRequest, NoSuchTable(spelling))
	}
	return found, nil
}
