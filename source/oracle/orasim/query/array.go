package query

import (
	"database/sql/driver"
	"errors"
	"reflect"

	goora "github.com/sijms/go-ora/v2"
)

// CheckBind lets through what go-ora takes beside database/sql's own types.
func CheckBind(v *driver.NamedValue) error {
	switch v.Value.(type) {
	case goora.NVarChar, goora.Clob, goora.NClob, goora.Blob:
		return nil
	}
	if isArray(v.Value) {
		return nil
	}
	return driver.ErrSkip
}

func isArray(value any) bool {
	_, isBytes := value.([]byte)
	return !isBytes && reflect.ValueOf(value).Kind() == reflect.Slice
}

// Iterations returns the arguments for each run of a statement: one run, or
// with arrays one for each of their elements.
func Iterations(args []driver.NamedValue) ([][]driver.NamedValue, error) {
	if len(args) == 0 || !isArray(args[0].Value) {
		return [][]driver.NamedValue{args}, nil
	}
	runs := make([][]driver.NamedValue, reflect.ValueOf(args[0].Value).Len())
	for _, arg := range args {
		array := reflect.ValueOf(arg.Value)
		if !isArray(arg.Value) || array.Len() != len(runs) || len(runs) == 0 {
			return nil, errors.New("with one array, all arguments must be arrays of one length, and not empty")
		}
		for i := range runs {
			runs[i] = append(runs[i], driver.NamedValue{Value: array.Index(i).Interface()})
		}
	}
	return runs, nil
}
