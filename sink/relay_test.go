package sink_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/kafka"
)

// A relay is a second sink of a rig. It copies the source's topics, p, to the prefix c, from which the target is then filled.
type relay struct {
	// passThru leaves the scenario's policy, rules and requests to the sink of the copy. Otherwise they are the relay's.
	passThru bool
}

func (r *rig) openCopy() sink.Target {
	c := kafka.Config{Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: "c", Partitions: 2}
	target, err := kafka.Open(r.Context(), c, "p/pump")
	r.check(err)
	return target
}

func (r *rig) parse(text string) filter.Rules {
	rules, _, err := filter.Parse(filter.Sink, "sink.prm", text)
	r.check(err)
	return rules
}

// relayConfigs returns those of the sink that writes the copy, and of the one that reads it.
func (r *rig) relayConfigs() (writer, reader sink.Config) {
	writer, reader = r.config(), r.config()
	writer.Name, reader.Prefix = "pump", "c"
	if r.relay.passThru {
		writer.Policy, writer.Rules = sink.Policy{AddColumn: sink.Pause}, r.parse("PASSTHRU") // which heeds no policy
	} else {
		reader.Policy, reader.Rules = sink.Policy{DropTable: sink.Drop}, filter.Rules{}
	}
	return writer, reader
}

func (r *rig) relayOps() status.Pipeline {
	if r.relay.passThru {
		return status.Pipeline{Brokers: r.servers.Brokers, Prefix: "c", Sink: "sink"}
	}
	return status.Pipeline{Brokers: r.servers.Brokers, Prefix: "p", Sink: "pump"}
}

// finish runs a sink task until it has done all that it can, and closes its target.
func (r *rig) finish(c sink.Config, target sink.Target) error {
	defer target.Close()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	now := make(chan struct{})
	close(now)
	c.Finish = now
	return sink.Run(ctx, c, target)
}

// TestScenariosThroughACopy holds the target of a copy to what the scenarios expect of one that is filled directly.
func TestScenariosThroughACopy(t *testing.T) {
	// These expect SQL or a database's refusal of the very sink that has the policy.
	needsDatabase := regexp.MustCompile(`(?m)^hand |SQLEXEC|REPERROR|follow: DROP|would both be|did not log`)
	var all sync.WaitGroup
	slots := make(chan struct{}, 6)
	for _, file := range []string{"followed", "ignored", "dropped", "rules"} {
		text, err := os.ReadFile(filepath.Join("testdata", file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		scenarios := strings.Split("\n"+string(text), "\n## ")
		for _, scenario := range scenarios[1:] {
			name, steps, _ := strings.Cut(scenario, "\n")
			for way, passThru := range map[string]bool{"passthru": true, "mapped": false} {
				if passThru && (file == "ignored" || file == "rules") || !passThru && needsDatabase.MatchString(steps) {
					continue
				}
				slots <- struct{}{}
				all.Go(func() {
					defer func() { <-slots }()
					t.Run(way+"/"+file+"/"+name, func(t *testing.T) {
						r := newRig(t, "sqlite")
						r.relay = &relay{passThru}
						r.play(scenarios[0] + "\n" + steps)
					})
				})
			}
		}
	}
	all.Wait()
}
