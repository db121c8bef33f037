// Package event is the format of Redoline's records on Kafka. With package
// schema, it is all that a Go consumer imports.
//
// Rows are Avro in the Confluent wire format, in Debezium's envelope. Each
// names the table version that it was written under, and that version's DDL
// event holds all that a Codec needs, so reading takes no schema registry.
// Every record carries a format version; a reader refuses one newer than its own.
package event

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/redoline/redoline/schema"
)

// format is the version of every record that this package writes.
const format = 1

// ErrNewerFormat is wrapped by the error for a record that has the format of a later release.
var ErrNewerFormat = errors.New("upgrade Redoline, or remove the foreign producer from the topic")

func checkFormat(what string, got int) error {
	if got == format {
		return nil
	}
	remedy := ErrNewerFormat
	if got < format {
		remedy = errors.New("remove the foreign producer from the topic")
	}
	return fmt.Errorf("%s has format %d, but this program reads format %d; %w", what, got, format, remedy)
}

// A Prefix names one source's set of topics.
type Prefix string

// Table returns the topic of a table's rows.
func (p Prefix) Table(n schema.Name) string {
	return string(p) + "." + Escape(n.Owner) + "." + Escape(n.Table)
}

// DDL returns the topic of DDL events, which is also the schema history.
func (p Prefix) DDL() string { return string(p) + ".ddl" }

// Checkpoint returns the topic of the source's checkpoints.
func (p Prefix) Checkpoint() string { return string(p) + ".checkpoint" }

// Control returns the topic of operators' requests and sinks' reports.
func (p Prefix) Control() string { return string(p) + ".control" }

// DeadLetters returns the topic of the rows and DDL that a sink has discarded.
func (p Prefix) DeadLetters(sink string) string { return string(p) + ".dead-letters." + sink }

var looksEscaped = regexp.MustCompile(`^_u[0-9A-F]{4}`)

// Escape makes a name legal in both Avro and Kafka, by writing each forbidden
// character as _uXXXX. An underscore that would read as such an escape is
// escaped too, so that no two names give one result.
func Escape(name string) string {
	var b strings.Builder
	for i, r := range name {
		switch {
		case 'A' <= r && r <= 'Z', 'a' <= r && r <= 'z', '0' <= r && r <= '9' && i > 0,
			r == '_' && !looksEscaped.MatchString(name[i:]):
			b.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, "_u%04X", unit)
			}
		}
	}
	return b.String()
}
