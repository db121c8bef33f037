package testcontainers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestWorkloadsOnAChangingClusterEndEqualToTheModel(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 2) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := &simRun{T: t, simSetup: simSetup{Dir: t.TempDir(), Target: simTarget(t, "sqlite"), Tables: "APP.*", Prefix: "redoline"}}
			if seed%2 == 1 {
				r.PDB = orasim.FirstPDB
			}
			r.db = orasim.New(orasim.Options{Seed: seed, CDB: r.PDB != "", Threads: 2, Faults: orasim.AllFaults()})
			var err error
			r.load, err = orasim.Workload(r.db, seed)
			if err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			one := r.db.Instance(1 + random.IntN(2))
			changes := []func() error{
				one.Crash,
				func() error { return r.db.AddInstance(false).Start() },
				one.Start,
				func() error { r.db.Failover(); return nil },
				func() error { return errors.Join(one.Stop(), one.Disable()) },
			}

			stop := r.start(t, r.db)
			r.awaitEqual()
			for _, change := range changes {
				r.steps(100 + random.IntN(100))
				down := random.IntN(3) == 0
				if down {
					stop()
				}
				if err := errors.Join(r.load.Finish(), change()); err != nil {
					t.Fatal(err)
				}
				r.steps(random.IntN(100))
				if down {
					stop = r.start(t, r.db)
				}
			}
			r.awaitEqual()
			stop()
			r.checkHealthy()
		})
	}
}
