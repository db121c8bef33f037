package chaos

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/redoline/redoline/testcontainers/mutation"
)

// Each of these takes a safeguard out of the product.
var mutations = []mutation.Mutation{
	{Name: "the sink's fence", File: "sink/postgres/fence.go", Old: "count(*) = cardinality($2)", New: "count(*) >= 0"},
	{Name: "the source's fence", File: "source/internal/publish/publisher.go",
		Old: "NewWriter(id,", New: "NewWriter(id+time.Now().String(),"},
	{Name: "the barrier", File: "sink/barrier.go", Old: " && b.drained(e)", New: ""},
	{Name: "whole transactions", File: "sink/points.go", Old: "if c.Partial != nil {", New: "if false {"},
}

// Unless it is asked for, this only checks that each mutation still has its line.
func TestTheRunFailsWithoutASafeguard(t *testing.T) {
	for _, m := range mutations {
		t.Run(m.Name, func(t *testing.T) {
			overlay := m.Overlay(t, "../..")
			if os.Getenv("REDOLINE_TEST_CHAOS_MUTATE") != "1" {
				return
			}
			p := planOf(t, plan{seed: 1, faults: 150})
			figures, err := start(t, p.seed, overlay).play(p)
			if !errors.Is(err, errBroken) {
				t.Fatalf("REDOLINE_TEST_CHAOS_SEED=%d: the run found no broken promise; its error is %v, after %s", p.seed, err, figures)
			}
			figures, _, _ = strings.Cut(figures, "\n")
			t.Logf("after %s\n%v", figures, err)
		})
	}
}
