// Package bridge carries a simulated database's sessions over a socket, so that
// a test can keep the database while it kills the process that reads it.
//
// One socket is one session. Errors keep their ORA- codes, and one that
// strikes in mid-fetch arrives after the rows that came before it.
package bridge

import (
	"database/sql/driver"
	"encoding/gob"
	"errors"
	"io"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"
)

// net/rpc accepts only exported or unnamed types, hence the aliases.
type (
	request = struct {
		Text   string
		Args   []cell
		Cursor int
	}
	reply = struct {
		Cursor  int
		Columns []string
		Rows    [][]cell
		Changed int64
		Failure failure
	}
)

// A cell wraps a value, because gob cannot put nil in a slice.
type cell struct{ Value any }

func registerTypes() {
	for _, value := range []any{
		time.Time{}, goora.NVarChar(""), goora.Clob{}, goora.NClob{}, goora.Blob{},
		[][]byte{}, []goora.NVarChar{}, []goora.Clob{}, []goora.NClob{}, []goora.Blob{},
	} {
		gob.Register(value)
	}
}

// A failure is an error on the wire. The zero failure is nil.
type failure struct {
	EOF, BadConn bool
	Code         int
	Message      string
}

func failureOf(err error) failure {
	if err == nil {
		return failure{}
	}
	if oracle, ok := errors.AsType[*network.OracleError](err); ok {
		return failure{Code: oracle.ErrCode, Message: oracle.ErrMsg}
	}
	return failure{EOF: errors.Is(err, io.EOF), BadConn: errors.Is(err, driver.ErrBadConn), Message: err.Error()}
}

func (f failure) err() error {
	switch {
	case f == failure{}:
		return nil
	case f.EOF:
		return io.EOF
	case f.BadConn:
		return driver.ErrBadConn
	case f.Code != 0:
		err := network.NewOracleError(f.Code)
		err.ErrMsg = f.Message
		return err
	}
	return errors.New(f.Message)
}
