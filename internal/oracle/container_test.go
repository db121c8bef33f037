package oracle

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"

	"github.com/sijms/go-ora/v2/converters"

	"github.com/redoline/redoline/internal/retry"
)

// Oracle's ids of some character sets.
const (
	ascii    = 1
	cyrillic = 171
	western  = 178
	japanese = 832
	utf8     = 871
	al32UTF8 = 873
	utf16    = 2000
)

func charsetsOf(database, national int) *charsets {
	return &charsets{converters.NewStringConverter(database), converters.NewStringConverter(national)}
}

// A twoContainers is a database of which the driver converts text as it does at the log-on.
type twoContainers struct {
	driver.Connector
	service, other *charsets
	// sends is the sets in which the other container's text travels.
	sends *charsets
	// logOns counts the sessions, and open those that have not been closed.
	logOns, open int
}

func (db *twoContainers) logOn(ctx context.Context, sets *charsets) (driver.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if sets == nil {
		sets = db.service
	}
	db.logOns++
	db.open++
	return &twoContainersConn{db: db, in: db.service, base: sets}, nil
}

type twoContainersConn struct {
	driver.Conn
	db       *twoContainers
	in, base *charsets
}

func (c *twoContainersConn) Close() error {
	c.db.open--
	return nil
}

func (c *twoContainersConn) ExecContext(_ context.Context, statement string, _ []driver.NamedValue) (driver.Result, error) {
	if statement == `ALTER SESSION SET CONTAINER = "OTHER"` {
		c.in = c.db.other
	}
	return driver.ResultNoRows, nil
}

func (c *twoContainersConn) QueryContext(_ context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	if query == charsetsQuery {
		return oneRow{fmt.Sprint(c.in.database.GetLangID()), fmt.Sprint(c.in.national.GetLangID())}, nil
	}
	var letter rune
	_, err := fmt.Sscanf(query, `SELECT TO_CHAR(UNISTR('\%4X'))`, &letter)
	stored := c.in.database.Decode(c.in.database.Encode(string(letter)))
	return oneRow{c.read(stored), c.base.national.Decode(c.db.sends.national.Encode(string(letter)))}, err
}

// read returns what the client gets of a text in the other container.
func (c *twoContainersConn) read(text string) string {
	return c.base.database.Decode(c.db.sends.database.Encode(text))
}

type oneRow []driver.Value

func (r oneRow) Columns() []string { return make([]string, len(r)) }
func (r oneRow) Close() error      { return nil }

func (r oneRow) Next(values []driver.Value) error {
	copy(values, r)
	return nil
}

func TestTextIsReadRightInAContainerWithOtherCharacterSets(t *testing.T) {
	unicode := charsetsOf(al32UTF8, utf16)
	tests := []struct {
		name                  string
		service, other, sends *charsets
		text                  string
		logOns                int
	}{
		{"the same sets", unicode, unicode, unicode, "Grüße", 1},
		{"a western PDB", unicode, charsetsOf(western, utf16), charsetsOf(western, utf16), "Grüße", 2},
		{"a Cyrillic PDB", unicode, charsetsOf(cyrillic, utf16), charsetsOf(cyrillic, utf16), "Привет", 2},
		{"a Japanese PDB", unicode, charsetsOf(japanese, utf16), charsetsOf(japanese, utf16), "購買", 2},
		{"an ASCII PDB", unicode, charsetsOf(ascii, utf16), charsetsOf(ascii, utf16), "plain", 1},
		{"another national set", unicode, charsetsOf(al32UTF8, utf8), charsetsOf(al32UTF8, utf8), "Grüße", 2},
		{"the root, from a western PDB", charsetsOf(western, utf16), unicode, unicode, "Grüße", 2},
		{"a server that converts", unicode, charsetsOf(western, utf16), unicode, "Grüße", 1},
	}
	for _, tt := range tests {
		db := &twoContainers{service: tt.service, other: tt.other, sends: tt.sends}
		conn, err := InContainer(db, "OTHER").Connect(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", tt.name, err)
		}
		if got := conn.(*twoContainersConn).read(tt.text); got != tt.text || db.logOns != tt.logOns || db.open != 1 {
			t.Errorf("%s: got %q after %d log-ons, of which %d are open", tt.name, got, db.logOns, db.open)
		}
	}
}

func TestAContainerWhoseTextIsMisreadIsRefused(t *testing.T) {
	db := &twoContainers{service: charsetsOf(al32UTF8, utf16), other: charsetsOf(western, utf16), sends: charsetsOf(utf16, utf16)}
	_, err := InContainer(db, "OTHER").Connect(t.Context())
	if !retry.IsPermanent(err) || !strings.Contains(err.Error(), "OTHER has other character sets") || db.open != 0 {
		t.Errorf("got %v, with %d sessions open", err, db.open)
	}
}
