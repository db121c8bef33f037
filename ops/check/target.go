package check

import (
	"context"
	"regexp"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

func (p Plan) checkTarget(ctx context.Context, r *report.Report, events []*event.DDL) {
	if p.Target == nil {
		return
	}
	names, planned := p.planTarget(ctx, events)
	ctx, cancel := p.limited(ctx)
	defer cancel()
	p.Target(ctx, r.Area("target"), names)
	r.Items = append(r.Items, planned...) // the connection is listed first
}

// pauseDetails matches what only makes sense in a running sink's message.
var pauseDetails = regexp.MustCompile(`^at SCN \d+, | at SCN \d+|; to ignore this is .*`)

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
			area.Add(report.Failed, e.Name.String(), pauseDetails.ReplaceAllString(o.Pause.Reason, ""))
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
