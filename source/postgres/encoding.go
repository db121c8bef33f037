package postgres

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoline/redoline/internal/retry"
)

// A database that is not in UTF8 may hold bytes that are no character. If the server
// were to convert them, it would end the stream of all tables at the first. So it
// sends them as they are, and such a byte concerns only the value that has it.

const (
	// rawBytes is the encoding that PostgreSQL neither converts nor checks.
	rawBytes = "SQL_ASCII"
	// untranslatable is the SQLSTATE of a character that Unicode lacks.
	untranslatable = "22P05"
	// noCharacter stands for one, and is not valid UTF-8.
	noCharacter = "\xff"
)

// characters holds the UTF-8 of each encoded that has been looked up.
var characters sync.Map

// An encoded is one character's bytes in an encoding.
type encoded struct{ encoding, raw string }

// prepareQueries sets up a session for queries. The text of a SQL_ASCII database is taken for UTF-8, which decode checks.
func prepareQueries(ctx context.Context, conn *pgconn.PgConn) error {
	if conn.ParameterStatus("server_encoding") != rawBytes {
		return nil
	}
	return stopConverting(ctx, conn)
}

// prepareStream sets up a session for replication.
func (d *database) prepareStream(ctx context.Context, conn *pgconn.PgConn) error {
	encoding := conn.ParameterStatus("server_encoding")
	if encoding == "UTF8" || encoding == rawBytes || !isASCII(d.publication) { // the server must convert such a name
		return prepareQueries(ctx, conn)
	}
	return stopConverting(ctx, conn)
}

func stopConverting(ctx context.Context, conn *pgconn.PgConn) error {
	return conn.Exec(ctx, "SET client_encoding = "+rawBytes).Close()
}

// needsConverting reports whether a session gets text in an encoding other than UTF-8.
func needsConverting(conn *pgconn.PgConn) bool {
	encoding := conn.ParameterStatus("server_encoding")
	return encoding != "UTF8" && encoding != rawBytes && conn.ParameterStatus("client_encoding") == rawBytes
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// A transcoder converts the text of a wire's messages.
type transcoder struct{ wire *wire }

// toUTF8 converts the stream's text as the server does. It fails only if the context ends.
func (tc transcoder) toUTF8(ctx context.Context, text string) (string, error) {
	if !tc.wire.converts || isASCII(text) {
		return text, nil
	}
	encoding := tc.wire.conn.ParameterStatus("server_encoding")
	var converted strings.Builder
	for text != "" {
		size := min(characterSize(encoding, text[0]), len(text))
		character, err := tc.character(ctx, encoding, text[:size])
		if err != nil {
			return "", err
		}
		converted.WriteString(character)
		text = text[size:]
	}
	return converted.String(), nil
}

// characterSize returns the bytes of a character, given its first. Of a database's encodings, only UTF8 and those of EUC take several.
func characterSize(encoding string, first byte) int {
	const shift2, shift3 = 0x8e, 0x8f
	switch {
	case first < utf8.RuneSelf, !strings.HasPrefix(encoding, "EUC_"):
		return 1
	case first == shift2 && encoding == "EUC_TW":
		return 4
	case first == shift3:
		return 3
	}
	return 2
}

// character converts one character, for which it asks the server once.
func (tc transcoder) character(ctx context.Context, encoding, raw string) (converted string, err error) {
	if raw[0] < utf8.RuneSelf {
		return raw, nil
	}
	if known, ok := characters.Load(encoded{encoding, raw}); ok {
		return known.(string), nil
	}
	err = retry.Do(ctx, tc.wire.log, reading, func() error {
		err := tc.wire.db.pool.QueryRow(ctx, `SELECT convert_from($1, $2)`, []byte(raw), encoding).Scan(&converted)
		if isUnconvertible(err) {
			converted = noCharacter
			return nil
		}
		return err
	})
	if err == nil {
		characters.Store(encoded{encoding, strings.Clone(raw)}, converted)
	}
	return converted, err
}

// isUnconvertible reports whether the server has met bytes that it cannot give as UTF-8.
func isUnconvertible(err error) bool {
	state := stateOf(err)
	return state == badEncoding || state == untranslatable
}

// convertNames converts those of a relation and its columns.
func (tc transcoder) convertNames(ctx context.Context, r *pglogrepl.RelationMessage) (err error) {
	names := []*string{&r.Namespace, &r.RelationName}
	for _, column := range r.Columns {
		names = append(names, &column.Name)
	}
	for _, name := range names {
		*name, err = tc.toUTF8(ctx, *name)
		if err != nil {
			return err
		}
	}
	return nil
}
