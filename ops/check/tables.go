package check

import (
	"context"
	"encoding/json"
	"log/slog"
	"regexp"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
)

// checkTables judges what holds for any source, and returns the events with which one would introduce the tables.
func (p Plan) checkTables(ctx context.Context, area report.Area, tables []*schema.Table) []*event.DDL {
	const longestTopic = 249
	rules := p.Source.Rules.With(p.Source.Tables).In(p.Container)
	topics := map[string]schema.Name{}
	var fit found
	for _, t := range tables {
		name, sound := t.Name.String(), true
		fail := func(detail string) { area.Add(report.Failed, name, detail); sound = false }
		b, err := rules.Bind(t)
		if err := source.CheckTypes(b.Table); err != nil {
			fail(err.Error())
		}
		for _, warning := range b.Warnings {
			area.Add(report.Warning, name, warning)
		}
		if err != nil {
			fail(err.Error())
		} else if len(b.Table.Key) == 0 {
			area.Add(report.Warning, name, "it has no key, so it gets one partition and cannot be rewound; add a primary key, or give KEYCOLS")
		}
		topic := p.Source.Prefix.Table(t.Name)
		alike := strings.ReplaceAll(topic, ".", "_")
		if other, taken := topics[alike]; taken {
			fail("its topic differs from that of " + other.String() + " only in dots and underscores, which Kafka refuses; leave one out")
		} else {
			topics[alike] = t.Name
			if len(topic) > longestTopic {
				fail("the name of its topic is too long for Kafka; choose a shorter REDOLINE_PREFIX, or leave it out")
			}
		}
		if sound {
			fit.tables = append(fit.tables, t)
		}
	}

	c := p.Source
	c.Scanner, c.Log, fit.container = nil, slog.New(slog.DiscardHandler), p.Container
	rehearsal, err := source.Rehearse(ctx, c, nil, fit)
	if err != nil {
		area.Add(report.Failed, "definitions", err.Error())
	}
	var events, undecided []*event.DDL
	for _, e := range rehearsal.Events {
		if e.StopCause == event.CauseUndecided {
			undecided = append(undecided, e)
			continue
		}
		if e.Encoding != nil && len(e.After.Key) > 0 {
			e.Encoding.Partitions = c.Partitions
		}
		events = append(events, e)
	}
	if undecided != nil {
		p.reportUndecided(ctx, area, undecided)
	} else if len(fit.tables) == len(tables) && len(tables) > 0 {
		area.Add(report.OK, "types and topics", "every column can be carried, and the rules fit")
	}
	return events
}

// ofAStop matches what only makes sense in a running source's message.
var ofAStop = regexp.MustCompile(`^.*? stopped at SCN \d+: |, and restart the source\..*`)

// reportUndecided tells of the tables that would wait until a rule names them, if they were new.
func (p Plan) reportUndecided(ctx context.Context, area report.Area, events []*event.DDL) {
	published := p.published(ctx)
	unknown := len(p.Source.Brokers) == 0 && embedded.Exists(p.DataDir)
	for _, e := range events {
		switch cause := ofAStop.ReplaceAllString(e.Stopped, ""); {
		case published[e.Name]:
			area.Add(report.Warning, e.Name.String(), "it is published already, and goes on, but "+cause)
		case unknown:
			area.Add(report.Warning, e.Name.String(), "unless it is published already, it would wait for a decision: "+cause)
		default:
			area.Add(report.Failed, e.Name.String(), "it would wait for a decision: "+cause)
		}
	}
}

// published returns the names of the tables that stream, as far as Kafka tells.
func (p Plan) published(ctx context.Context) map[schema.Name]bool {
	if len(p.Source.Brokers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, min(p.Limit, patience))
	defer cancel()
	cluster := kafka.Cluster{Brokers: p.Source.Brokers, KafkaOptions: p.Source.Kafka}
	history, _ := cluster.History(ctx, p.Source.Prefix) // Kafka has items of its own
	streams := map[schema.Name]bool{}
	for _, e := range history {
		if e.Before != nil {
			delete(streams, e.Before.Name)
		}
		streams[e.Name] = e.Encoding != nil
	}
	return streams
}

// found is a source.Reader of tables alone.
type found struct {
	tables    []*schema.Table
	container string
}

func (f found) Read(_ context.Context, _ json.RawMessage, _ source.Catalog, publish func(source.Transaction) error) error {
	return publish(source.Transaction{Container: f.container, Changes: func(yield func(source.Change, error) bool) {
		for _, t := range f.tables {
			if !yield(source.Change{Found: &source.Found{Table: t, Empty: true}}, nil) {
				return
			}
		}
	}})
}

// ofAPause matches what only makes sense in a running sink's message.
var ofAPause = regexp.MustCompile(`^at SCN \d+, | at SCN \d+|; to ignore this is .*`)

// planTarget has a sink create the tables in a model of the target, and returns their names there.
func (p Plan) planTarget(ctx context.Context, events []*event.DDL) ([]schema.Name, []report.Item) {
	var r report.Report
	area := r.Area("target")
	outcomes, err := sink.Rehearse(ctx, p.Sink, p.Model, events)
	if err != nil {
		area.Add(report.Failed, "tables", err.Error())
		return nil, r.Items
	}
	var sources, names []schema.Name
	rules := p.Sink.Rules.In(p.Container)
	for i, e := range events {
		sources = append(sources, e.Name)
		b, _ := rules.Bind(e.After) // the sink has paused at an error
		for _, warning := range b.Warnings {
			area.Add(report.Warning, e.Name.String(), warning)
		}
		if o := outcomes[i]; o.Pause != nil {
			area.Add(report.Failed, e.Name.String(), ofAPause.ReplaceAllString(o.Pause.Reason, ""))
		} else if o.Replicated {
			names = append(names, b.Table.Name)
		}
	}
	if len(events) == 0 {
		return nil, nil
	}
	for _, pattern := range rules.Tables().Unmatched(sources) {
		area.Add(report.Warning, pattern, "this MAP matches no table that can be captured")
	}
	if r.Count(report.Failed) == 0 {
		area.Add(report.OK, "tables", "it can hold the names and types of "+report.Count(len(names), "table"))
	}
	return names, r.Items
}
