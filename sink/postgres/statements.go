package postgres

import (
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// maxPrepared is how many statements a session keeps. A table in use has up to seven, and each takes memory in the server.
var maxPrepared = 2048

// A statementCache knows which statements our pipelines have prepared in one session.
type statementCache struct {
	names map[string]string // by statement
	// named counts the names that were given out.
	named int
	// unused holds the names that are yet to be deallocated.
	unused []string
}

// statementsOf returns the cache that lives and ends with a session.
func statementsOf(conn *pgconn.PgConn) *statementCache {
	const key = "redoline.statements"
	cache, ok := conn.CustomData()[key].(*statementCache)
	if !ok {
		cache = &statementCache{names: map[string]string{}}
		conn.CustomData()[key] = cache
	}
	return cache
}

// name returns that of a statement, which the caller must prepare if it is new.
func (c *statementCache) name(statement string) (name string, isNew bool) {
	if name, ok := c.names[statement]; ok {
		return name, false
	}
	c.named++
	name = "redoline_" + strconv.Itoa(c.named)
	c.names[statement] = name
	return name, true
}

func (c *statementCache) forget(statement string) {
	c.unused = append(c.unused, c.names[statement])
	delete(c.names, statement)
}

// evict returns the names to deallocate. It picks them at random: where
// tables are written in turn, the least recently used is the next to be needed.
func (c *statementCache) evict() []string {
	for statement := range c.names {
		if len(c.names) <= maxPrepared {
			break
		}
		c.forget(statement)
	}
	unused := c.unused
	c.unused = nil
	return unused
}
