package postgres_test

import (
	"strings"
	"testing"
)

func TestAnUnloggedTableIsToldWhatBringsItBack(t *testing.T) {
	const (
		setLogged = `it is unlogged; run ALTER TABLE "public"."t" SET LOGGED`
		add       = `; ALTER PUBLICATION "redoline" ADD TABLE "public"."t"`
	)
	tests := []struct{ name, publication, harm, want string }{
		{"in a schema", "TABLES IN SCHEMA public", "ALTER TABLE t SET UNLOGGED", setLogged},
		{"by its name", "TABLE t, k", "ALTER PUBLICATION redoline DROP TABLE t; ALTER TABLE t SET UNLOGGED", setLogged + add},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, twoTables+"; CREATE PUBLICATION redoline FOR "+tt.publication)
			r.Start()
			r.awaitEqual()
			r.exec(tt.harm + "\nDELETE FROM t WHERE id = 1")
			r.AwaitStatus("public.t stopped")
			r.WantText(r.stopOf("t"), tt.want+". ")
			_, remedy, _ := strings.Cut(tt.want, "; run ")
			r.exec(remedy)
			r.awaitEqual()
		})
	}
}
