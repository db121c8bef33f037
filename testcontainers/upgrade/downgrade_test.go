package upgrade

import (
	"errors"
	"testing"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
)

// The release either goes on from what this code has stored, or exits. In both cases it spoils nothing.
func TestGoingBackDoesNoHarm(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p := startShop(t, with)
		p.upgrade((*process).stop)
		goOn := midTransaction(p)
		p.verify()
		published := p.checkpoint().Sequence
		p.source.process.stop()
		p.source.process = nil

		// The test serves the folder meanwhile, so that it can look there whatever becomes of the release.
		servers, err := embedded.Open(t.Context(), embedded.Options{Dir: p.settings["DATA_DIR"], Broker: true, Registry: true})
		must(t, err)
		defer servers.Close()
		p.shop.sell(2)
		released := startProcess(t, p.released, p.settings, "run")
		p.await("the release to publish or exit", func() error {
			c, err := kafka.At(servers.Brokers).LastCheckpoint(t.Context(), p.prefix)
			if err == nil && c.Sequence == published && !released.hasExited() {
				return errors.New("it has done neither")
			}
			return err
		})
		if released.hasExited() {
			released.wait(1)
			t.Log("the release refuses:\n", released.logged())
		} else {
			released.stop()
		}
		must(t, servers.Close())

		p.startSource()
		goOn()
		p.shop.sell(2)
		p.checkAll()
	})
}
