package upgrade

import (
	"slices"
	"strconv"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A moment brings a pipeline of the release into a state that is hard to go on
// from. What it returns ends that state after the upgrade.
type moment func(p *pipeline) (goOn func())

// slowSnapshots makes the release's first snapshots outlast the test's patience.
var slowSnapshots = settings{"SNAPSHOT_SESSIONS": "1", "SNAPSHOT_ROWS_PER_SECOND": "1"}

// midSnapshot has the first load of a table with a key under way, and the re-sync of one without. It needs slowSnapshots.
func midSnapshot(p *pipeline) func() {
	partlyFilled := func(table status.Table) bool {
		return table.State == status.Syncing && table.Snapshot != nil && table.Snapshot.Rows > 0 && table.Behind < table.Published
	}
	p.awaitTables("a part of the first load", partlyFilled, stock)
	p.shop.fill(archive)
	p.catchUp()
	p.operate("snapshot", archive)
	p.awaitTables("a part of the re-sync", partlyFilled, archive)
	tx := p.shop.begin()
	tx.update(stock, "1") // which the snapshot has passed
	tx.commit()
	p.shop.sell(3)
	p.catchUp()
	p.awaitTables("the snapshots to be still under way", partlyFilled, stock, archive)
	p.expected.resynced = append(p.expected.resynced, archive) // any restart begins a table without a key anew
	return func() {}
}

// midTransaction leaves three transactions open behind later commits. One is
// committed after the upgrade, one partly undone, and one rolled back.
func midTransaction(p *pipeline) func() {
	goOn := p.shop.leaveOpen()
	p.catchUp()
	return goOn
}

func (s *shop) leaveOpen() (goOn func()) {
	committed, undone, abandoned := s.begin(), s.begin(), s.begin()
	for _, tx := range []*shopTransaction{committed, undone, abandoned} {
		tx.insert(journal, nil)
		tx.savepoint()
		for range 20 { // more than a private strand holds back
			tx.insert(orders, nil)
		}
		s.sell(2)
	}
	return func() {
		abandoned.rollback()
		undone.rollbackToSavepoint()
		undone.insert(journal, nil)
		undone.commit()
		committed.insert(journal, nil)
		committed.commit()
	}
}

// midBacklog stops the source between two commits of sessions that work at once, with more of them in the log.
func midBacklog(seed int64) moment {
	return func(p *pipeline) func() {
		goOn := p.shop.leaveOpen()
		p.shop.sellAtOnce(12, seed)
		stalling := p.shop.begin()
		stalling.insert(orders, orasim.Values{"NOTE": stall})
		stalling.commit()
		p.shop.sellAtOnce(12, seed)
		p.awaitLogged("the reader has stalled") // it publishes all before that when it is stopped
		return goOn
	}
}

// midHugeTransaction stops the source when Kafka has only a part of a transaction.
func midHugeTransaction(p *pipeline) func() {
	p.shop.commitHugeTransaction()
	p.awaitPartialCheckpoint()
	return func() {}
}

func (s *shop) commitHugeTransaction() {
	tx := s.begin()
	tx.sell() // its undo and its LOB must count for as many changes as before
	for i := range wideRows {
		tx.insert([]string{orders, orders, journal}[i%3], wide)
	}
	tx.insert(orders, orasim.Values{"NOTE": stall})
	tx.insert(journal, nil)
	tx.commit()
}

func (p *pipeline) awaitPartialCheckpoint() {
	p.awaitCheckpoint("a part of the transaction", func(c *event.Checkpoint) bool { return c.Partial != nil })
}

// midShiftOfKeys is midHugeTransaction for one in which each row takes the key that the next still has. It needs the simulator.
func midShiftOfKeys(p *pipeline) func() {
	const seats = "SEATS"
	must(p.t, p.shop.db.createTable(seats, keyed))
	filling := p.shop.begin()
	for range wideRows * 2 / 3 { // a new key is a delete and an insert
		filling.insert(seats, wide)
	}
	filling.commit()

	tx := p.shop.begin()
	must(p.t, tx.transaction.(*orasim.Tx).Increment(owner+"."+seats, "ID"))
	for _, row := range filling.changes {
		tx.changes = append(tx.changes, change{seats, "d", row.id, ""})
	}
	for _, row := range filling.changes {
		id, err := strconv.Atoi(row.id)
		must(p.t, err)
		tx.changes = append(tx.changes, change{seats, "c", strconv.Itoa(id + 1), row.note})
	}
	tx.insert(orders, orasim.Values{"NOTE": stall})
	tx.commit()
	p.awaitPartialCheckpoint()
	return func() {}
}

// midRewind stops the source when it has published some changes again, and not yet others.
func midRewind(p *pipeline) func() {
	p.shop.sell(2)
	p.catchUp()
	p.expected.rewound = []string{orders, receipts}
	p.expected.rewoundTo = p.checkpoint().SCN
	p.shop.sell(3)
	receipt := p.shop.commitReceipt()
	tx := p.shop.begin()
	tx.insert(orders, orasim.Values{"NOTE": stallInRewind})
	p.shop.db.orderCommits()
	tx.commit()
	goOn := midTransaction(p)

	p.operate("rewind", "--to", strconv.FormatInt(p.expected.rewoundTo, 10), "--tables", "APP.ORDERS,APP.RECEIPTS")
	p.awaitPublished(receipt, true)
	p.awaitCheckpoint("the rewind to be still under way", func(c *event.Checkpoint) bool { return c.Rewind != nil })
	return goOn
}

// atPause has an operator pause one table and the policy another, with rows waiting behind both.
func atPause(p *pipeline) func() {
	p.shop.sell(2)
	p.operateSinks("pause", customers)
	p.shop.exec("ALTER TABLE products DROP COLUMN filler")
	p.awaitTables("the pauses", isPaused, customers, products)
	p.shop.sell(2)
	p.catchUp()

	return func() {
		p.shop.sell(1)
		p.catchUp()
		p.awaitTables("the other tables to go on", func(table status.Table) bool { return table.Behind == 0 }, receipts, orders)
		isHeldBack := func(table status.Table) bool { return isPaused(table) && table.Behind > 0 }
		p.awaitTables("the pauses to hold", isHeldBack, customers, products)
		p.operateSinks("resume", customers)
		p.operateSinks("resume", products, "--follow")
	}
}

func isPaused(table status.Table) bool { return table.State == status.Paused }

// inTurn reaches several moments at once. Only the last may stall the source.
func inTurn(moments ...moment) moment {
	return func(p *pipeline) func() {
		var endings []func()
		for _, reach := range moments {
			endings = append(endings, reach(p))
		}
		return func() {
			for _, goOn := range slices.Backward(endings) {
				goOn()
			}
		}
	}
}
