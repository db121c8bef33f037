// Package oracle wraps the go-ora driver, and makes up for its gaps: it pins
// a session to one connection, fixes how values are spelled, and closes the
// socket to cancel a call.
package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"
)

// Connector reads a URL that begins with oracle://, as ParseAddress does.
func Connector(url string) (connector driver.Connector, pdb string, err error) {
	a, err := ParseAddress(url, "oracle")
	if err != nil {
		return nil, "", err
	}
	return a.Connector(), a.PDB, nil
}

// Connector returns the driver's connector for the address. Its sessions stay where they log on.
func (a *Address) Connector() driver.Connector { return &connector{address: a} }

// A connector logs on through the driver.
type connector struct {
	address *Address
	// overrides replace options of the address.
	overrides map[string]string
}

// lobPrefetchRows is small, as each row brings its LOBs whole.
const lobPrefetchRows = "8"

// ForLOBs returns a connector whose sessions fetch only a few rows at a time,
// which the driver cannot set for one query. A connector that did not come from
// Connector is returned as it is.
func ForLOBs(c driver.Connector) driver.Connector {
	if ours, ok := c.(*connector); ok {
		return &connector{ours.address, map[string]string{optionPrefetch: lobPrefetchRows}}
	}
	return c
}

// ForWholeLOBs returns a connector whose sessions read each LOB through its locator, at a round trip
// each. Only that gives the whole of a LOB that the server marks as JSON. A connector without
// a WholeLOBs method is returned as it is.
func ForWholeLOBs(c driver.Connector) driver.Connector {
	if offers, ok := c.(interface{ WholeLOBs() driver.Connector }); ok {
		return offers.WholeLOBs()
	}
	return c
}

// WholeLOBs implements ForWholeLOBs for this connector.
func (c *connector) WholeLOBs() driver.Connector {
	return &connector{c.address, map[string]string{optionLOBs: "STREAM"}}
}

func (c *connector) Driver() driver.Driver { return goora.NewDriver() }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) { return c.logOn(ctx, nil) }

// logOn opens a session that converts text by those character sets, or for nil by the server's.
func (c *connector) logOn(ctx context.Context, sets *charsets) (driver.Conn, error) {
	if err := c.prepareTrace(); err != nil {
		return nil, fmt.Errorf("prepare the driver's trace: %w", err)
	}
	// The driver's connector is not reused, as it keeps the character sets of its first session for all others.
	fresh := goora.NewConnector(c.address.driverURL(c.overrides)).(*goora.OracleConnector)
	if sets != nil {
		goora.SetStringConverter(fresh, sets.database, sets.national)
	}
	d := &dialer{timeout: c.address.config.ConnectTimeout}
	fresh.Dialer(d)
	conn, err := fresh.Connect(ctx)
	err = d.finish(err)
	if err != nil {
		return nil, err
	}
	return connection{conn.(*goora.Connection), d.hangUp}, nil
}

// A connection wraps the driver's so that closing it commits nothing.
type connection struct {
	*goora.Connection
	hangUp func()
}

// Close rolls back first. Oracle commits at a log-off, and database/sql closes a
// connection that the driver calls bad even in the midst of a transaction.
func (c connection) Close() error {
	defer c.hangUp()
	tx, err := c.BeginTx(context.Background(), driver.TxOptions{})
	if err != nil || tx.Rollback() != nil {
		c.hangUp()
	}
	return c.Connection.Close()
}

// prepareTrace creates the trace file or folder readable by its owner alone, as a trace holds every packet.
func (c *connector) prepareTrace() error {
	switch config := c.address.config; {
	case config.TraceDir != "":
		return os.MkdirAll(config.TraceDir, 0o700)
	case config.TraceFilePath != "":
		file, err := os.OpenFile(config.TraceFilePath, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return file.Close()
	}
	return nil
}

// Code returns the number of the ORA- error in err, or 0.
func Code(err error) int {
	if e, ok := errors.AsType[*network.OracleError](err); ok {
		return e.ErrCode
	}
	return 0
}

// Quote makes a name safe to put in a statement. No name in Oracle can hold a
// double quote, so one that does becomes a name that matches nothing.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `?`) + `"` }
