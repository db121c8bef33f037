package xstream

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func (c *client) rewind(to source.SCN) error {
	position, err := c.reader.(source.Rewinder).Rewind(c.Context(), c.position, to)
	if err == nil {
		c.position = position
	}
	return err
}

// readTwo returns a client that has read and acknowledged two transactions, and the SCN of the first.
func readTwo(t *testing.T) (*client, source.SCN) {
	w := newWorld(t, orasim.Options{CDB: true})
	c := w.started()
	first := w.insert(1)
	w.insert(2)
	c.read()
	c.read()
	w.insert(3)
	return c, first
}

func TestRewindReadsAgainUpToTheOldPosition(t *testing.T) {
	c, first := readTwo(t)
	check(t, c.rewind(first))
	c.want("again T c [] [2 NULL] | T c [] [3 NULL]")

	// The mark lasts through a restart, and through another rewind.
	check(t, c.rewind(0))
	_, err := c.until(func(tx passed) bool { return tx.String() == "again T c [] [1 NULL]" })
	check(t, err)
	check(t, c.rewind(first))
	c.insert(4)
	c.want("again T c [] [2 NULL] | again T c [] [3 NULL] | T c [] [4 NULL]")
}

func TestARewindCanBeCalledOff(t *testing.T) {
	c, _ := readTwo(t)
	old := c.position
	check(t, c.rewind(0))
	_, err := c.until(func(tx passed) bool { return tx.String() != "" })
	check(t, err)
	c.position = old
	c.want("T c [] [3 NULL]")
}

func TestRewindChecksTheRange(t *testing.T) {
	c, first := readTwo(t)
	floor := c.server.Checkpoint()
	wantError(t, c.rewind(first), fmt.Sprint("REQUIRED_CHECKPOINT_SCN ", floor), "take a snapshot")
	wantError(t, c.rewind(first+1_000_000), "lies in the future")
	c.want("T c [] [3 NULL]")
}

func TestWithoutTheRightRewindPrintsACallThatWorks(t *testing.T) {
	c, first := readTwo(t)
	c.server.Bar(true)
	err := c.rewind(first)
	wantError(t, err, "ORA-06550", "ALTER_OUTBOUND(server_name => 'OUT', start_scn => ")
	call := regexp.MustCompile(`BEGIN .* END;`).FindString(err.Error())

	c.server.Bar(false)
	dba, err := oracle.Open(t.Context(), c.db, "")
	check(t, err)
	defer dba.Close()
	check(t, dba.Exec(call))
	c.server.Bar(true)
	check(t, c.rewind(first))
	c.want("again T c [] [2 NULL] | T c [] [3 NULL]")
}
