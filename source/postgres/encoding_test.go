package postgres_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
)

// inEncoding has the rig replicate a new database of that encoding.
func (r *rig) inEncoding(encoding string) {
	first, name := r.from, "e"+strings.ToLower(rand.Text())
	r.exec(fmt.Sprintf("CREATE DATABASE %s ENCODING '%s' LOCALE 'C' TEMPLATE template0", name, encoding))
	r.Cleanup(func() {
		readers := "SELECT pg_terminate_backend(active_pid, 30000) FROM pg_replication_slots WHERE database = '" + name + "'"
		r.Must(replica.Exec(context.Background(), first, readers, "DROP DATABASE "+name+" WITH (FORCE)"))
	})
	server, _ := path.Split(first)
	r.from = server + name + "?sslmode=disable&client_encoding=UTF8"
	r.exec("CREATE PUBLICATION redoline FOR ALL TABLES")
}

// stopOf returns why a table is stopped, or "".
func (r *rig) stopOf(table string) (why string) {
	for _, e := range r.History() {
		if e.Name.Table == table {
			why = e.Stopped
		}
	}
	return why
}

func TestAByteThatIsNoCharacterStopsOnlyItsTable(t *testing.T) {
	for _, tt := range []struct{ encoding, good, bad string }{
		{"SQL_ASCII", "é😀", `\xe9`},
		{"WIN1252", "é€", `\x81`},
		{"EUC_JP", "漢ｱé", `\xa9a1`},
	} {
		t.Run(tt.encoding, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "SELECT")
			r.inEncoding(tt.encoding)
			var err error
			r.Rules, _, err = filter.Parse(filter.Source, "rules", "TABLE public.hidden, COLSEXCEPT (secret);")
			r.Must(err)
			bad := fmt.Sprintf("convert_from('%s', '%s')", tt.bad, tt.encoding)
			r.exec(fmt.Sprintf(`CREATE TABLE good (id text PRIMARY KEY, "é" text); INSERT INTO good VALUES ('0', '%s')
				CREATE TABLE streamed (id int PRIMARY KEY, v text); CREATE TABLE copied (LIKE streamed INCLUDING ALL); `+
				`CREATE TABLE hidden (id int PRIMARY KEY, secret text)
				INSERT INTO copied VALUES (1, %[2]s); INSERT INTO hidden VALUES (1, %[2]s)`, tt.good, bad))
			r.Start()
			r.AwaitThrough()
			r.exec(fmt.Sprintf("INSERT INTO streamed VALUES (1, %[1]s); INSERT INTO hidden VALUES (2, %[1]s); "+
				"INSERT INTO good VALUES ('%[2]s', 'a%[2]sz')", bad, tt.good))
			r.AwaitThrough()
			r.awaitValue(`SELECT string_agg("é", ' ' ORDER BY id COLLATE "C") FROM good`, tt.good+" a"+tt.good+"z")
			r.awaitValue("SELECT count(*)::text FROM hidden", "2")
			r.WantText(r.stopOf("streamed"),
				"public.streamed stopped at SCN", "column v", "UTF-8", "correct the value", "redoline snapshot public.streamed")
			r.WantText(r.stopOf("copied"), "public.copied stopped at SCN", "correct the value")

			r.exec("UPDATE streamed SET v = 'mended'")
			_, err = control.SendOrder(t.Context(), r.Ops, control.Order{Action: event.ActionSnapshot, Tables: []string{"public.streamed"}})
			r.Must(err)
			r.awaitValue("SELECT coalesce(max(v), '') FROM streamed", "mended")
		})
	}
}
