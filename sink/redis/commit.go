package redis

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/redoline/redoline/sink"
)

var (
	//go:embed commit.lua
	commitSource string
	commitScript = redis.NewScript(commitSource)
)

// The instructions of commit.lua, beside the commands HSET, HDEL, ZADD, ZREM, UNLINK and RENAME.
const (
	// opExpect fences unless a hash's field has a value, and opPresent unless the key is a hash.
	opExpect, opPresent = "expect", "present"
	// opFree refuses a key that exists.
	opFree = "free"
	// opBatch names the list of rows and the batch's place, for the instructions on rows that follow.
	opBatch = "batch"
	// opAwait says what the rows that follow expect. If any fails that, nothing is written unless opWitnessed follows.
	opAwait, opWitnessed = "await", "witnessed"
	// If the row is missing, opStore makes it, opPatch refuses, and opSparse does nothing.
	opStore, opPatch, opSparse = "store", "patch", "sparse"
	// If the row is missing, opDelete does nothing, and opTake fences.
	opDelete, opTake = "delete", "take"
)

// A commit is instructions that take effect together or not at all. It is the only way in which we write.
type commit struct {
	keys []string
	args []any
}

func (c *commit) add(op, key string, args ...any) {
	c.keys, c.args = append(c.keys, key), append(append(c.args, op, len(args)), args...)
}

// expect takes an empty value for a field that is absent.
func (c *commit) expect(key, field, value string) { c.add(opExpect, key, field, value) }

func (t *target) commit(ctx context.Context, c *commit) error {
	reply, err := commitScript.Run(ctx, t.client, c.keys, c.args...).StringSlice()
	if err != nil || len(reply) == 0 {
		return judge(err)
	}
	if reply[0] == "unmet" {
		return parseUnmet(reply[1:])
	}
	batch, _ := strconv.Atoi(reply[1]) // it is our own
	switch reply[0] {
	case "missing":
		return ofBatch(batch, sink.ErrNoRow)
	case "foreign":
		return ofBatch(batch, errForeign(reply[2]))
	}
	return sink.ErrFenced
}

func errForeign(key string) error {
	return &sink.Refusal{Reason: fmt.Sprintf("the key %.200q holds something that Redoline did not put there; delete or rename it", key)}
}

// ofBatch notes in a refusal which batch it is for.
func ofBatch(i int, err error) error {
	if r, ok := err.(*sink.Refusal); ok { //nolint:errorlint // refusals are not wrapped here
		placed := *r
		placed.Batch = i
		return &placed
	}
	return err
}
