package kafkacheck

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

// Rights reports which of some ACLs a principal lacks, and prints them all if it lacks
// one or an administrator makes the topics. Call it after Topics. principal may be empty.
func (c *Checker) Rights(ctx context.Context, principal string, prefix event.Prefix, acls []kafka.ACL) {
	var lacking []string
	var commands []report.Statement
	for _, a := range acls {
		commands = append(commands, forAdministrator(c.cluster.Grant(cmp.Or(principal, "User:NAME"), a)))
		name := a.Kind + " " + a.Name
		if c.lacks(ctx, prefix, a) && !slices.Contains(lacking, name) {
			lacking = append(lacking, name)
		}
	}
	switch {
	case len(lacking) > 0:
		c.area.Add(report.Failed, "ACLs", "this user lacks rights on "+strings.Join(lacking, ", "), commands...)
	case c.denied:
		c.area.Add(report.Warning, "ACLs", "this user lacks rights on the topics above", commands...)
	case c.cluster.AwaitTopics:
		c.area.Add(report.OK, "ACLs", "none was found lacking; those below are all that is needed", commands...)
	}
}

// lacks reports whether the cluster says that we lack a right. Of a transactional
// id, and of a topic or group that is not there yet, it only tells whether we have any.
func (c *Checker) lacks(ctx context.Context, prefix event.Prefix, a kafka.ACL) bool {
	admin := kadm.NewClient(c.client)
	name := a.Name
	var allowed []kadm.ACLOperation
	var err error
	switch a.Kind {
	case "topic":
		if a.Prefixed {
			name = prefix.DDL()
		}
		var topics kadm.TopicDetails
		topics, err = admin.ListTopics(kadm.WithAuthorizedOps(ctx), name)
		allowed = topics[name].AuthorizedOperations
	case "group":
		var groups kadm.DescribedGroups
		groups, err = admin.DescribeGroups(ctx, name)
		allowed = groups[name].AuthorizedOperations
	default:
		err = admin.FindTxnCoordinators(ctx, name)[name].Err
	}
	if kafka.IsDenied(err) {
		return true
	}
	return len(allowed) > 0 && slices.ContainsFunc(a.Operations, func(operation string) bool {
		wanted, _ := kmsg.ParseACLOperation(operation)
		return !slices.Contains(allowed, wanted)
	})
}
