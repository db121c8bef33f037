package upgrade

import (
	"errors"
	"fmt"
	"net/url"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
)

// The sinks are killed, so that they leave their work as it is: rows that wait for their file, or for a merge.
func TestEveryTargetGoesOnThroughApacheKafka(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p := newKafkaPipeline(t, with, newOracleSource(t, 1, 1),
			sqliteTarget(t), postgresTarget(t), mariaDBTarget(t), redisTarget(t), fileTarget(t),
			oracleTarget(t), snowflakeTarget(t), sequoiaDBTarget(t))
		p.addSink(p.copyTarget())
		p.throttle = slowSnapshots
		p.start()
		goOn := inTurn(midSnapshot, atPause, midTransaction, midHugeTransaction)(p)
		p.awaitTables("the part of the transaction", func(table status.Table) bool { return table.Behind == 0 }, orders, journal)
		p.upgrade((*process).kill)
		goOn()
		p.verify()
	})
}

// copyTarget returns a Kafka copy, which is read through a sink of its own. That is upgraded too.
func (p *pipeline) copyTarget() target {
	prefix := p.prefix + "-copy"
	reader := sqliteTarget(p.t)
	p.sinks = append(p.sinks, &task{command: "sink", settings: settings{
		"PREFIX": string(prefix), "SINK": reader.url, "SINK_NAME": string(prefix) + "-reader", "ON_DROP_COLUMN": "follow",
	}})
	address := fmt.Sprintf("kafka://%s/%s?registry_url=%s", p.brokers[0], prefix, url.QueryEscape(p.settings["REGISTRY_URL"]))
	return target{name: "copy", url: address, address: reader.address, compare: reader.compare}
}

// MariaDB commits each step of a DDL by itself, so the sink keeps a journal of them.
func TestAHalfDoneDDLIsFinished(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		to := mariaDBTarget(t)
		to.url += "?lock_wait_timeout=600"
		p := newEmbeddedPipeline(t, with, newOracleSource(t, 1, 1), to)
		p.start()
		p.shop.sell(2)
		p.settle()

		db, err := replica.Open(to.address)
		must(t, err)
		defer db.Close()
		reader, err := db.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = reader.Exec("SELECT count(*) FROM app.orders") // which keeps DDL off the table
		must(t, err)
		p.shop.exec("ALTER TABLE orders ADD region VARCHAR(9) DEFAULT 'north' NOT NULL")
		p.shop.sell(2)
		p.await("the sink to wait for the table", func() error {
			var waiting int
			const query = "SELECT count(*) FROM information_schema.processlist WHERE state = 'Waiting for table metadata lock'"
			err := db.QueryRow(query).Scan(&waiting)
			if err == nil && waiting == 0 {
				return errors.New("no session does")
			}
			return err
		})

		p.stopRelease((*process).kill)
		must(t, reader.Rollback())
		p.startSource()
		p.verify()
	})
}

func TestDeadLettersCanBeReplayed(t *testing.T) {
	const someAreWaiting = 3
	forEachRelease(t, func(t *testing.T, with programs) {
		to := postgresTarget(t)
		p := newEmbeddedPipeline(t, with, newOracleSource(t, 1, 1), to)
		p.settings["ON_BAD_ROW"] = "dead-letter"
		p.start()
		p.settle()
		must(t, replica.Exec(t.Context(), to.address, "ALTER TABLE app.customers ADD CONSTRAINT closed CHECK (false)"))
		p.shop.sell(2)
		p.settle()

		p.stopRelease((*process).stop)
		startProcess(t, p.present, p.settings, "dead-letters").wait(someAreWaiting)
		must(t, replica.Exec(t.Context(), to.address, "ALTER TABLE app.customers DROP CONSTRAINT closed"))
		p.operate("dead-letters", "--replay")
		p.startSource()
		p.verify()
	})
}
