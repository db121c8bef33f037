package testcontainers

import (
	"strconv"
	"testing"
)

func TestRowsThatShareDeferredKeysEndEqualToTheModel(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 2) {
		t.Run("seed="+strconv.FormatInt(seed, 10), func(t *testing.T) {
			r := newSimRun(t, seed, "sqlite")
			r.load.AllowFetches()
			if err := r.load.AddDeferredKeys(); err != nil {
				t.Fatal(err)
			}
			stop := r.start(t, r.db)
			r.awaitEqual()
			for range 3 {
				for range 60 {
					r.steps(4)
					if err := r.load.ShareKey(); err != nil {
						t.Fatal(err)
					}
				}
				r.awaitEqual()
			}
			stop()
			r.checkHealthy()
		})
	}
}
