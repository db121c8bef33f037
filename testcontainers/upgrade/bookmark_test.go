package upgrade

import (
	"encoding/json"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

// startShop returns a pipeline of the release from one redo thread into SQLite, which has applied some sales.
func startShop(t *testing.T, with programs) *pipeline {
	p := newEmbeddedPipeline(t, with, newOracleSource(t, 1, 1), sqliteTarget(t))
	p.start()
	p.settle()
	p.shop.sell(3)
	p.settle()
	return p
}

func (p *pipeline) showBookmark(side string) (token string, scn int64) {
	var shown struct {
		Bookmark string
		SCN      int64
	}
	must(p.t, json.Unmarshal([]byte(p.operate("bookmark", "show", side, "--json")), &shown))
	return shown.Bookmark, shown.SCN
}

func TestASourcesBookmarkRewindsToItsPlace(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p := startShop(t, with)
		token, scn := p.showBookmark("source")
		p.shop.sell(3)
		receipt := p.shop.commitReceipt()
		p.settle()
		p.stopRelease((*process).stop)

		p.operate("bookmark", "set", token)
		p.expected.rewound = []string{orders, customers, products, stock, receipts}
		p.expected.rewoundTo = scn
		p.expected.resynced = []string{journal, archive} // they have no key
		p.startSource()
		p.awaitPublished(receipt, true)
		p.verify()
	})
}

func TestASinksBookmarkRestoresItsProgress(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p := startShop(t, with)
		token, _ := p.showBookmark("sink")
		p.stopRelease((*process).stop)

		must(t, replica.Exec(t.Context(), p.targets[0].url, "DELETE FROM _redoline_offsets", "DELETE FROM _redoline_tables"))
		p.operate("bookmark", "set", token)
		p.startSource()
		p.verify()
	})
}
