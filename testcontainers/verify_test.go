package testcontainers

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/ops/verify"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// REDOLINE_TEST_VERIFY_ROWS sets the size of the table.
func TestVerifyFindsAndRepairsThreeRowsUnderLoad(t *testing.T) {
	rows := 500
	if text := os.Getenv("REDOLINE_TEST_VERIFY_ROWS"); text != "" {
		var err error
		rows, err = strconv.Atoi(text)
		if err != nil || rows < 3 {
			t.Fatal("REDOLINE_TEST_VERIFY_ROWS must be a number from 3 up, such as 1000000")
		}
		was := simPatience
		simPatience = 10 * time.Minute
		t.Cleanup(func() { simPatience = was })
	} else {
		t.Parallel()
	}
	for kind, logging := range map[string]orasim.Logging{
		"sqlite": orasim.PrimaryKey, "postgres": orasim.AllColumns, "mysql": orasim.PrimaryKey, "oracle": orasim.AllColumns,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newVerifyScene(t, kind)
			s.create("APP.T", logging)
			s.fill("APP.T", rows)
			s.start(t, s.db)
			s.settle()
			s.findAndRepair(rows)
		})
	}
}

func (s *verifyScene) findAndRepair(rows int) {
	timed := func(what string, repair bool, want ...string) {
		s.Helper()
		began := time.Now()
		report := s.verify(repair, want...)
		if read := report.Tables[0].SourceRows; read < int64(rows) {
			s.Errorf("%d of %d rows were compared", read, rows)
		}
		s.Logf("%s: %.1f s", what, time.Since(began).Seconds())
	}
	stop := s.churn("APP.T", rows+1)
	timed("a right target", false, "APP.T equal at SCN #: # rows")
	s.spoil("UPDATE app.t SET v = 'X' WHERE id = 2", "DELETE FROM app.t WHERE id = 3", "INSERT INTO app.t (id, v) VALUES (-1, 'x')")
	found := strings.Join([]string{` changed ID="2" in V`, ` missing ID="3"`, ` extra ID="-1"`}, "\n")
	timed("three wrong rows", false, "APP.T differs at SCN #: # rows in the source, # in the target", found)
	timed("their repair", true, "APP.T differed, and the source has published these rows again", found, "APP.T equal at SCN #: # rows")
	s.Logf("%d transactions meanwhile", stop())
	if s.oracle == nil {
		s.awaitCopy()
	} else {
		simAwait(s.T, func() error {
			if (&site{DB: s.db}).contents("APP") != (&site{DB: s.oracle}).contents("APP") {
				return errors.New("the target differs from the source")
			}
			return nil
		})
	}
}

// The workload has every type, tables without keys, LOBs, and DDL of all kinds.
func TestVerifyNeverBlamesARightTarget(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 1) {
		kind := []string{"mysql", "sqlite", "postgres"}[seed%3]
		t.Run(fmt.Sprint(kind, "/seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := verifySceneOf(newSimRunOf(t, orasim.Options{Seed: seed, Threads: 1 + int(seed%2)}, kind), kind)
			s.load.AllowFetches()
			s.start(t, s.db)
			s.steps(150)
			s.awaitStatus("APP.")
			results := map[verify.Result]int{}
			for run := 0; run < 2 || results[verify.Equal] == 0; run++ {
				stop := s.meanwhile(200, 10*time.Millisecond, func(int) error { return s.load.Step() })
				report, err := s.tryVerify(false)
				stop()
				s.must(nil, err)
				if report.Has(verify.Differs) || run > 20 {
					t.Fatal(report)
				}
				for _, table := range report.Tables {
					results[table.Result]++
				}
			}
			s.awaitEqual()
			if report := s.settle(); report.Has(verify.Differs) {
				t.Fatal(report)
			}
			t.Log(results)
		})
	}
}
