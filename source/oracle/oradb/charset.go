package oradb

import (
	"reflect"
	"slices"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/orabytes"
)

// encoded returns the binds as the database must get them. The driver takes the set UTF8 for
// AL32UTF8, which differs only beyond U+FFFF. So the sets are asked for only if that matters.
func (b binds) encoded(s *oracle.Session) (binds, error) {
	if reflect.DeepEqual(b, b.splitSurrogates(true, true)) {
		return b, nil
	}
	database, national, err := charsetsOf(s)
	return b.splitSurrogates(database == "UTF8", national == "UTF8"), err
}

func (b binds) splitSurrogates(database, national bool) binds {
	split := slices.Clone(b)
	for i, value := range b {
		if text, ok := value.(string); ok && database {
			split[i] = orabytes.SplitSurrogates(text)
		}
		if text, ok := value.(goora.NVarChar); ok && national {
			split[i] = goora.NVarChar(orabytes.SplitSurrogates(string(text)))
		}
	}
	return split
}
