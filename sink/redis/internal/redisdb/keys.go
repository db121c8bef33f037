package redisdb

import (
	"strings"

	"github.com/redoline/redoline/schema"
)

// Keys names a sink's keys. Their parts are joined by colons, and hold none.
type Keys struct{ Prefix string }

// home stands in the owner's place in the keys that are not rows.
const home = "_redoline"

// Escape makes any text one part of a key.
var Escape = strings.NewReplacer("%", "%25", ":", "%3A").Replace

// Table returns what the keys of a table's rows begin with, up to the colon.
func (k Keys) Table(n schema.Name) string {
	owner := Escape(strings.ToLower(n.Owner))
	if owner == home {
		owner = "%5F" + home[1:]
	}
	return k.Prefix + owner + ":" + Escape(strings.ToLower(n.Table))
}

// Own returns the key of one of Redoline's own records.
func (k Keys) Own(parts ...string) string { return k.Prefix + home + ":" + strings.Join(parts, ":") }

// About returns the key of one of Redoline's own records about a table or a row.
func (k Keys) About(kind, key string) string { return k.Own(kind, strings.TrimPrefix(key, k.Prefix)) }
