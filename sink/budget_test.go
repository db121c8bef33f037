package sink_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
)

func TestRowsLargerThanTheBudgetPassOneByOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.tune = func(c *sink.Config) { c.MemoryBytes = 1000 }
	value := strings.Repeat("x", 2000)
	r.play("CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v VARCHAR2(4000))\n" + lines("+ t # "+value) +
		"ALTER TABLE t ADD w NUMBER(9)\n" + lines("+ t 1# "+value+" 1") + "ALTER TABLE t DROP COLUMN v")
	r.publish()
	target := &recorder{Target: r.open()}
	r.check(r.apply(target))
	if len(target.writes) != 18 {
		t.Errorf("the target's transactions are %q, want one for each row", target.writes)
	}
	r.untilHolds("t", fmt.Sprintf("id w: 1 -, %s, %s", rows("1# 1"), strings.TrimPrefix(rows("# -"), "1 -, ")))
}
