package sink_test

import (
	"sync/atomic"
	"testing"

	"github.com/redoline/redoline/sink"
)

func TestNewTablesAreMadeAbreast(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, kind)
			r.play("CREATE TABLE a (id NUMBER(9) PRIMARY KEY)\n+ a 1\n" + `CREATE TABLE "a" (id NUMBER(9) PRIMARY KEY)`)
			r.play(lines("CREATE TABLE t# (id NUMBER(9) PRIMARY KEY)\n+ t# #"))
			var made atomic.Int32
			r.applyWatching(4, func(c call, run func() error) error {
				if c.change.After != nil && c.change.After.Name.Table == "T5" {
					return &sink.Refusal{Reason: "another connection was in the way"}
				}
				made.Add(1)
				return run()
			})
			if made.Load() < 4 {
				t.Errorf("%d tables were made on other connections", made.Load())
			}
			r.play(lines("= t# id: #") + "= a id: 1\n? S.a is paused .* S.a and S.A would both be")
		})
	}
}

func TestATableMayHaveTheNameOfAnothersKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.play("CREATE TABLE a (id NUMBER(9) PRIMARY KEY)\n+ a 1\nCREATE TABLE a_pkey (id NUMBER(9) PRIMARY KEY)\n+ a_pkey 2")
	r.play("= a_pkey id: 2\n~ a 1 > 3\n= a id: 3")
	r.play("ALTER TABLE a RENAME TO a_pkey_pkey\n+ a_pkey_pkey 4\n= a_pkey_pkey id: 3, 4")
}

func TestANewTableDoesNotOvertakeTheDropThatFreesItsName(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.play("policy table=follow\n" + `CREATE TABLE "a" (id NUMBER(9) PRIMARY KEY)` + "\n= a id:")
	r.play(`DROP TABLE "a"` + "\nCREATE TABLE a (id NUMBER(9) PRIMARY KEY, v NUMBER(9))\n+ a 1 1")
	r.play(lines("CREATE TABLE t# (id NUMBER(9) PRIMARY KEY)") + "= a id v: 1 1")
}
