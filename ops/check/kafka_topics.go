package check

import (
	"context"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

func (k *kafkaCheck) checkTopics(ctx context.Context, tables []*event.DDL) {
	prefix := k.Source.Prefix
	for _, spec := range k.cluster.OwnTopics(prefix) {
		k.judgeTopics(ctx, spec.Name, report.Failed, "it has one partition, and loses nothing", spec)
	}
	var specs []kafka.Spec
	for _, e := range tables {
		if e.Encoding != nil {
			specs = append(specs, k.cluster.TableTopic(e.Encoding.Topic, e.Encoding.Partitions))
		}
	}
	if len(specs) > 0 {
		k.judgeTopics(ctx, "tables' topics", report.Failed, "each exists, and none is compacted", specs...)
	}
	if k.Target != nil {
		spec, ifMissing := k.cluster.TableTopic(prefix.DeadLetters(k.Sink.Name), 1), report.Warning // only rules may need it
		if k.Sink.DeadLetters {
			ifMissing = report.Failed
		}
		k.judgeTopics(ctx, "dead letters", ifMissing, spec.Name+" exists, and is not compacted", spec)
	}
}

// judgeTopics adds an item for topics of one kind, and one for each that is unfit.
func (k *kafkaCheck) judgeTopics(ctx context.Context, item string, ifMissing report.Status, ifFit string, specs ...kafka.Spec) {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	found, err := kafka.DescribeAll(ctx, k.client, names...)
	var missing []kafka.Spec
	var commands []report.Statement
	fit := true
	for _, spec := range specs {
		if t, ok := found[spec.Name]; !ok {
			missing, commands = append(missing, spec), append(commands, forAdministrator(spec.Command()))
		} else if misfit := spec.Misfit(t); misfit != nil {
			fit = false
			k.area.Add(report.Failed, spec.Name, "it"+strings.TrimPrefix(misfit.Error(), "topic "+spec.Name))
		}
	}
	if err == nil && len(missing) > 0 && !k.cluster.AwaitTopics {
		err = kafka.TryCreating(ctx, k.client, missing[0])
	}
	subject := "it"
	if len(specs) > 1 {
		subject = report.Count(len(missing), "topic")
	}
	switch denied := kafka.IsDenied(err); {
	case denied && !k.cluster.AwaitTopics: // the ACLs that follow let us create them
		k.denied = true
		k.area.Add(ifMissing, item, "this user may not describe or create "+subject+"; grant the ACLs below, or set REDOLINE_CREATE_TOPICS=false")
	case denied:
		k.denied = true
		k.area.Add(ifMissing, item, "this user may not describe "+subject+", which may be missing too", commands...)
	case errors.Is(err, kerr.PolicyViolation):
		k.area.Add(ifMissing, item, err.Error(), commands...)
	case err != nil:
		k.area.Add(report.Failed, item, err.Error())
	case len(missing) > 0 && k.cluster.AwaitTopics:
		k.area.Add(ifMissing, item, subject+" must be created, as REDOLINE_CREATE_TOPICS is false", commands...)
	case len(missing) > 0:
		k.area.Add(report.OK, item, subject+" will be created")
	case fit:
		k.area.Add(report.OK, item, ifFit)
	}
}
