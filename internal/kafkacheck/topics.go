package kafkacheck

import (
	"context"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

// Topics adds an item for topics of one kind, and one for each that is unfit. ifMissing is
// the item's status if we cannot create those that are missing, and ifFit its text if all is well.
func (c *Checker) Topics(ctx context.Context, item string, ifMissing report.Status, ifFit string, specs ...kafka.Spec) {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	found, err := kafka.DescribeAll(ctx, c.client, names...)
	var missing []kafka.Spec
	var commands []report.Statement
	fit := true
	for _, spec := range specs {
		topic, exists := found[spec.Name]
		if !exists {
			missing = append(missing, spec)
			commands = append(commands, forAdministrator(spec.Command()))
		} else if misfit := spec.Misfit(topic); misfit != nil {
			fit = false
			c.area.Add(report.Failed, spec.Name, "it"+strings.TrimPrefix(misfit.Error(), "topic "+spec.Name))
		}
	}
	if err == nil && len(missing) > 0 && !c.cluster.AwaitTopics {
		err = kafka.TryCreating(ctx, c.client, missing[0])
	}
	subject := "it"
	if len(specs) > 1 {
		subject = report.Count(len(missing), "topic")
	}
	switch denied := kafka.IsDenied(err); {
	case denied && !c.cluster.AwaitTopics: // the ACLs that follow let us create them
		c.denied = true
		c.area.Add(ifMissing, item, "this user may not describe or create "+subject+
			"; grant the ACLs below, or set REDOLINE_CREATE_TOPICS=false")
	case denied:
		c.denied = true
		c.area.Add(ifMissing, item, "this user may not describe "+subject+", which may be missing too", commands...)
	case errors.Is(err, kerr.PolicyViolation):
		c.area.Add(ifMissing, item, err.Error(), commands...)
	case err != nil:
		c.area.Add(report.Failed, item, err.Error())
	case len(missing) > 0 && c.cluster.AwaitTopics:
		c.area.Add(ifMissing, item, subject+" must be created, as REDOLINE_CREATE_TOPICS is false", commands...)
	case len(missing) > 0:
		c.area.Add(report.OK, item, subject+" will be created")
	case fit:
		c.area.Add(report.OK, item, ifFit)
	}
}
