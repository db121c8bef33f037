// Package check tests what a pipeline's settings name, before it starts.
//
// It changes nothing, goes on after a failure, and waits for no server longer than its limit.
package check

import (
	"context"
	"fmt"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
)

// patience is how long a server has to answer at all.
const patience = 15 * time.Second

// A Database is a source that can be checked. It returns the captured tables, as far as it can tell.
type Database interface {
	Check(context.Context, *report.Report) []*schema.Table
}

// A Plan is what to check. Whatever is zero is left out.
type Plan struct {
	Database Database
	Source   source.Config
	// Container is the pluggable database, if the settings name it.
	Container string
	// Principal is the user as Kafka's ACLs name it, if that is known.
	Principal string

	Sink sink.Config
	// Model plans for the kind of target that Target tries.
	Model  sink.Model
	Target sink.Check

	// DataDir is where embedded servers would stand in for those that Source lacks.
	DataDir string
	// Limit bounds the time for each server.
	Limit time.Duration
}

// Run checks everything.
func (p Plan) Run(ctx context.Context) *report.Report {
	r := &report.Report{}
	within := func(work func(context.Context)) {
		ctx, cancel := context.WithTimeoutCause(ctx, p.Limit, fmt.Errorf("it took longer than %v; give it more with --timeout", p.Limit))
		defer cancel()
		work(ctx)
	}
	var events []*event.DDL
	if p.Database != nil {
		var tables []*schema.Table
		within(func(ctx context.Context) { tables = p.Database.Check(ctx, r) })
		events = p.checkTables(ctx, r.Area("tables"), tables)
	}
	if len(p.Source.Brokers) > 0 {
		within(func(ctx context.Context) { p.checkKafka(ctx, r.Area("kafka"), events) })
	} else if err := report.Writable(p.DataDir); err != nil {
		r.Area("kafka").Add(report.Failed, "embedded", err.Error()+"; set REDOLINE_DATA_DIR to a folder that you can write to")
	} else {
		r.Area("kafka").Add(report.Warning, "embedded", "REDOLINE_KAFKA_BROKERS is not set; the embedded broker is only for trials")
	}
	if p.Source.RegistryURL != "" {
		within(func(ctx context.Context) {
			checkRegistry(ctx, r.Area("registry"), event.RegistryOptions{
				URL: p.Source.RegistryURL, Access: p.Source.Kafka.Registry, Prefix: p.Source.Prefix, KeepNames: p.Source.KeepNames,
			})
		})
	} else if len(p.Source.Brokers) > 0 && p.Database != nil {
		r.Area("registry").Add(report.Warning, "embedded", "REDOLINE_REGISTRY_URL is not set; redoline source needs it, and redoline run uses an embedded one")
	}
	if p.Target != nil {
		area := r.Area("target")
		names, items := p.planTarget(ctx, events)
		within(func(ctx context.Context) { p.Target(ctx, area, names) })
		r.Items = append(r.Items, items...)
	}
	return r
}
