package sink_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

func onEachTarget(t *testing.T, test func(r *rig, kind string)) {
	for _, kind := range targetKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, kind), kind)
		})
	}
}

// record reads one record.
func (r *rig) record(topic string, partition int32, offset int64) *kgo.Record {
	r.Helper()
	client, err := kafka.At(r.servers.Brokers).Client(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(offset)}}))
	r.check(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	fetches := client.PollFetches(ctx)
	r.check(fetches.Err())
	return fetches.Records()[0]
}

// deadLetters checks that each dead letter is a copy of the record that it cites, and returns them.
func (r *rig) deadLetters() (letters []*kgo.Record, origins, reasons []string) {
	r.Helper()
	const topic = "p.dead-letters.sink"
	end, err := kafka.At(r.servers.Brokers).End(r.Context(), topic)
	r.check(err)
	for offset := range end {
		letter, headers := r.record(topic, 0, offset), map[string]string{}
		for _, h := range letter.Headers {
			headers[h.Key] = string(h.Value)
		}
		var origin kgo.Record
		_, err := fmt.Sscan(strings.ReplaceAll(headers["redoline.origin"], ":", " "), &origin.Topic, &origin.Partition, &origin.Offset)
		r.check(err)
		original := r.record(origin.Topic, origin.Partition, origin.Offset)
		same := bytes.Equal(letter.Key, original.Key) && bytes.Equal(letter.Value, original.Value)
		if !same || len(letter.Headers) != len(original.Headers)+2 {
			r.Errorf("dead letter %d is no copy of %s", offset, headers["redoline.origin"])
		}
		letters, origins, reasons = append(letters, letter), append(origins, origin.Topic), append(reasons, headers["redoline.error"])
	}
	return letters, origins, reasons
}

func TestDiscardKeepsWhatTheTargetRefused(t *testing.T) {
	onEachTarget(t, func(r *rig, _ string) {
		r.play(`
			sink REPERROR (DEFAULT, DISCARD) | DDLERROR DEFAULT DISCARD | ` +
			`MAP s.quiet, TARGET s.quiet, REPERROR (1403, IGNORE); | MAP s.*, TARGET s.*;
			CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v VARCHAR2(3))
			CREATE TABLE quiet (id NUMBER(9) PRIMARY KEY, v VARCHAR2(3))
			+ t 1 a
			~ t 5 ? > 5 ?
			~ quiet 5 ? > 5 ?
			+ t 4 e
			hand CREATE TABLE {u} (x bigint)
			RENAME t TO u
			+ u 6 f
			= t id v: 1 a, 4 e, 6 f`)
		letters, origins, reasons := r.deadLetters()
		if strings.Join(origins, " ") != "p.S.T p.ddl" || reasons[0] == "" || !strings.Contains(reasons[1], "exists already") {
			r.Fatalf("the dead letters come from %q, for the reasons %q", origins, reasons)
		}
		if e, err := event.ReadDDL(letters[1]); err != nil || !strings.Contains(e.Statement, "RENAME TO u") {
			r.Errorf("got %+v, %v", e, err)
		}
	})
}

func TestSQLEXECRunsAtTheStartAndTheEnd(t *testing.T) {
	onEachTarget(t, func(r *rig, _ string) {
		log, table := r.replica.Name("S", "LOG"), r.replica.Name("S", "T")
		count := func(id int) string {
			return fmt.Sprintf("'INSERT INTO %s SELECT %d, COUNT(*) FROM %s'", log, id, table)
		}
		r.play(`
			CREATE TABLE t (id NUMBER(9) PRIMARY KEY)
			hand CREATE TABLE {log} (id bigint, n bigint)
			sink SQLEXEC ` + count(2) + ` ONEXIT | SQLEXEC ` + count(1) + `
			+ t 1
			= log id n: 1 0, 2 1
			sink DDL | SQLEXEC 'DELETE FROM absent'
			+ t 2`)
		r.publish()
		err := r.apply(r.open())
		if err == nil || !strings.HasPrefix(err.Error(), "sink.prm, line 2: SQLEXEC: ") || r.contents("t") != "id: 1" {
			r.Errorf("a statement that fails gives %v, and the table has %s", err, r.contents("t"))
		}
	})
}

func TestPlainIndexesAreFollowed(t *testing.T) {
	queries := map[string]string{
		"sqlite": `SELECT COALESCE(group_concat(i.name), '')
			FROM sqlite_master m, pragma_index_info(m.name) i WHERE m.name GLOB 'by_*_rl*'`,
		"postgres": `SELECT COALESCE(string_agg(replace(substring(indexdef FROM '\((.*)\)'), ' ', ''), ','), '')
			FROM pg_indexes WHERE indexname ~ '^by_.*_rl'`,
		"mysql": `SELECT COALESCE(GROUP_CONCAT(column_name ORDER BY seq_in_index), '') FROM information_schema.statistics
			WHERE index_name REGEXP '^by_.*_rl' AND table_name LIKE 'indexed%'`,
	}
	onEachTarget(t, func(r *rig, kind string) {
		for _, tt := range []struct{ steps, want string }{
			{`sink MAP s.indexed*, TARGET s.*, COLSEXCEPT (secret); | DDL INCLUDE ALL EXCLUDE OBJNAME s.by_rule
			CREATE TABLE indexed (id NUMBER(9) PRIMARY KEY, a NUMBER(9), b NUMBER(9), secret NUMBER(9))
			CREATE INDEX by_function ON indexed (ABS(a))
			CREATE INDEX by_secret ON indexed (secret)
			CREATE INDEX by_rule ON indexed (a)
			CREATE UNIQUE INDEX by_both ON indexed (b DESC, a)
			+ indexed 1 1 1 1
			+ indexed 2 1 1 1
			= indexed id a b: 1 1 1, 2 1 1`, "b,a"},
			{"ALTER TABLE indexed RENAME COLUMN a TO c\nRENAME indexed TO indexed2\nALTER INDEX by_both RENAME TO by_two", "b,c"},
			{"DROP INDEX by_two\nDROP INDEX by_secret\n? S.INDEXED2 streaming", ""},
		} {
			r.play(tt.steps)
			r.catchUp()
			var got string
			r.check(r.replica.QueryRow(queries[kind]).Scan(&got))
			if got != tt.want {
				r.Fatalf("after %s\nthe indexes are on %q, want %q\n%s", tt.steps, got, tt.want, r.status())
			}
		}
	})
}
