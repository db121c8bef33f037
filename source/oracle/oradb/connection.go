// Package oradb is what the readers of an Oracle database share: sessions that
// outlast outages, its catalog, and its tables' rows as of an SCN.
package oradb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
)

// A Conn is a session that is opened when needed, and again after a failure.
type Conn struct {
	Ctx       context.Context
	Connector driver.Connector
	Container string
	Log       *slog.Logger
	session   *oracle.Session
}

const (
	checkLogin  = "check the user and password in REDOLINE_SOURCE, and the account's status"
	checkGrants = "give the user the grants that docs/oracle.md lists"
)

// remedies are for the ORA- errors that waiting does not cure.
var remedies = map[int]string{
	1017: checkLogin, 28000: checkLogin, 28001: checkLogin,
	942: checkGrants, 1031: checkGrants, 1045: checkGrants, 1435: checkGrants, 6550: checkGrants, 41900: checkGrants,
	904:   "Redoline needs Oracle 12.1 or later",
	65011: "check the option pdb in REDOLINE_SOURCE",
	65090: "take the option pdb out of REDOLINE_SOURCE",
	24964: "the driver cannot move between containers that differ in their character set or time zone file; " +
		"bring the pluggable database into line with the root",
	65040: "connect as a common user, who can mine in CDB$ROOT",
}

// Do repeats work until it succeeds or fails for good, on a fresh session after each failure.
func (c *Conn) Do(what string, work func(*oracle.Session) error) error {
	return retry.Do(c.Ctx, c.Log, what, func() (err error) {
		if c.session == nil {
			c.session, err = oracle.Open(c.Ctx, c.Connector, c.Container)
		}
		if err == nil {
			err = work(c.session)
		}
		if err != nil {
			c.Close()
		}
		if remedies[oracle.Code(err)] != "" {
			return withRemedy(what, err)
		}
		return err
	})
}

// withRemedy says what failed, and marks as permanent what waiting does not cure. It keeps nil as nil.
func withRemedy(what string, err error) error {
	if err == nil || retry.IsPermanent(err) {
		return err
	}
	if remedy, fatal := remedies[oracle.Code(err)]; fatal {
		return retry.Permanent(fmt.Errorf("%s: %w; %s", what, err, remedy))
	}
	return fmt.Errorf("%s: %w", what, err)
}

// Close ends the session. The next Do opens another.
func (c *Conn) Close() {
	c.session.Close()
	c.session = nil
}
