package sink_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	clients "github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/kafka"
	"github.com/redoline/redoline/source"
)

const relayedTables = `CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v CLOB)
	CREATE TABLE u (id NUMBER(9) PRIMARY KEY)
	+ t 1 a & + u 1
	`

func newRelayRig(t *testing.T, passThru bool) *rig {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.relay = &relay{passThru}
	return r
}

func (r *rig) wantError(err error, part string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		r.Errorf("got the error %v, want one with %q", err, part)
	}
}

func (r *rig) wantText(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("want %q in\n%s", part, text)
		}
	}
}

func (r *rig) tail(prefix event.Prefix) string {
	var lines bytes.Buffer
	r.check(tail.Write(r.Context(), status.Pipeline{Brokers: r.servers.Brokers, Prefix: prefix}, &lines, tail.Options{}))
	return lines.String()
}

func (r *rig) admin() *kadm.Client {
	client, err := clients.At(r.servers.Brokers).Client()
	r.check(err)
	r.Cleanup(client.Close)
	return kadm.NewClient(client)
}

func TestACopyGoesOnlyWhereItMay(t *testing.T) {
	r := newRelayRig(t, true)
	writer, _ := r.relayConfigs()
	open := func(prefix event.Prefix) (sink.Target, error) {
		c := kafka.Config{Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: prefix}
		return kafka.Open(t.Context(), c, "p/pump")
	}
	own, err := open("p")
	r.check(err)
	r.wantError(r.finish(writer, own), "the very cluster and prefix, p, that this sink reads")
	r.wantError(r.finish(writer, r.open()), "sink.prm, line 1: PASSTHRU needs a kafka:// target")

	r.play(relayedTables + "= u id: 1")
	_, err = open("p")
	r.wantError(err, "a source publishes under the prefix p")
	other, mapping := writer, writer
	other.Name, mapping.Rules = "other", r.parse("MAP s.*, TARGET x.*;")
	r.wantError(r.finish(other, r.openCopy()), "the copy that the sink pump makes of p")
	r.wantError(r.finish(mapping, r.openCopy()), "was begun with PASSTHRU")

	_, err = control.SendOrder(t.Context(), r.ops(), control.Order{Action: event.ActionSnapshot, All: true})
	r.wantError(err, "are a copy, to which no source listens")
	r.wantText(r.status(), "Copy c: at SCN 3", "COPY_OF p, by its sink pump")

	_, err = r.admin().DeleteTopic(t.Context(), "c.progress")
	r.check(err)
	_, err = open("c")
	r.wantError(err, "topic c.progress has been deleted")
}

func TestACopyRefusesOneRowAndGoesOn(t *testing.T) {
	r := newRelayRig(t, false)
	_, err := r.admin().CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("4000")}, "c.S.T")
	r.check(err)
	large := strings.Repeat("x", 5000)
	r.play(relayedTables + "+ t 1 b & + u 2 & + t 1 " + large + ` & + t 1 c
		= t id v: 1 b
		= u id: 1, 2
		? S.T is paused .* ID="1".* can take 2976 at most; raise REDOLINE_SINK's max_record_mb`)
	_, err = r.admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("8000")}}, "c.S.T")
	r.check(err)
	r.play("ask t retry\n= t id v: 1 c")
	if n := strings.Count(r.tail("c"), large); n != 1 {
		t.Errorf("the copy has the large row %d times", n)
	}

	_, err = r.admin().DeleteTopic(t.Context(), "c.S.U")
	r.check(err)
	r.script = append(r.script, "+ u 3")
	r.publish()
	writer, _ := r.relayConfigs()
	r.check(r.finish(writer, r.openCopy()))
	r.wantText(r.status(), "S.U is paused", "the copy's topic c.S.U has been deleted")
}

func TestACopyHasEveryChangeAndTheStatementsThatFit(t *testing.T) {
	r := newRelayRig(t, false)
	r.play(`source TABLE s.*; | DDL INCLUDE ALL
		sink MAP s.t, TARGET x.a; | MAP s.u, TARGET x.b, COLSEXCEPT (secret); | DDLSUBST 'plan' WITH 'plan IDENTIFIED BY hunter2'`)
	r.script = strings.Split(relayedTables+`~ t 1 a > 1 b & ~ t 1 b > 1 ? & - t 1 b
	ALTER TABLE t ADD w DATE
	ALTER TABLE u ADD (secret DATE, shown DATE)
	TRUNCATE TABLE t
	CREATE ROLE plan`, "\n\t")
	r.published, r.settled = len(r.script), false
	r.check(source.Run(t.Context(), source.Config{
		Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: "p", Partitions: 3,
		Rules: r.rules[filter.Source], EmitTruncate: true, Log: r.log,
	}, r.script))
	r.play("= x.a id v w:\n= x.b id shown: 1 -")

	copied := r.tail("c")
	for op, want := range map[string]int{"c": 2, "u": 2, "d": 1, "t": 1} {
		if got := strings.Count(copied, fmt.Sprintf(`"op":%q`, op)); got != want {
			t.Errorf("the copy has %d records of operation %s, want %d", got, op, want)
		}
	}
	r.wantText(copied, `ALTER TABLE \"X\".\"A\" ADD w DATE`, "CREATE ROLE plan IDENTIFIED BY")
	if text := strings.ToLower(copied); strings.Contains(text, "secret") || strings.Contains(text, "hunter2") {
		t.Errorf("the copy tells of what the rules keep from it:\n%s", copied)
	}
}

func TestPassThruTakesTheTablesThatAreListed(t *testing.T) {
	r := newRelayRig(t, true)
	r.script = strings.Split(relayedTables+"RENAME t TO v\n\t+ v 2 b", "\n\t")
	r.publish()
	writer, reader := r.relayConfigs()
	writer.Rules = r.parse("EXTRACT pump\nRMTHOST there\nPASSTHRU\nTABLE s.t;")
	r.check(r.finish(writer, r.openCopy()))
	r.check(r.finish(reader, r.open()))
	r.play("= v id v: 1 a, 2 b\n= u absent")

	writer.Rules = r.parse("PASSTHRU")
	r.check(r.finish(writer, r.openCopy()))
	status, err := status.Pipeline{Brokers: r.servers.Brokers, Prefix: "p", Sink: "pump"}.Status(t.Context())
	r.check(err)
	r.wantText(status.String(), "S.U is paused", "whose rows this sink has passed over")
}

func TestTransactionModeNeedsACopyWithCuts(t *testing.T) {
	r := newRelayRig(t, true)
	r.script = strings.Split(strings.TrimSpace(relayedTables), "\n\t")
	r.publish()
	writer, reader := r.relayConfigs()
	r.check(r.finish(writer, r.openCopy()))
	reader.Transactional = true
	r.wantError(r.finish(reader, r.open()), "a copy that was written without REDOLINE_CONSISTENCY=transaction")

	r.settled = false
	r.play("= u id: 1") // as the error says
	r.tune = func(c *sink.Config) { c.Transactional = true }
	r.play("+ t 2 b & + u 2\nALTER TABLE u ADD w DATE\n+ u 3 -\n= t id v: 1 a, 2 b\n= u id w: 1 -, 2 -, 3 -")
}
