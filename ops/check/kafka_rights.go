package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

// checkRights prints the ACLs that the settings' tasks need, if one is lacking or an administrator makes the topics.
func (k *kafkaCheck) checkRights(ctx context.Context) {
	prefix, creates := k.Source.Prefix, !k.cluster.AwaitTopics
	var acls []kafka.ACL
	if k.Database != nil || k.Target == nil {
		acls = kafka.SourceACLs(prefix, k.Sink.Name, creates)
	}
	if k.Target != nil || k.Database == nil {
		acls = append(acls, kafka.SinkACLs(prefix, k.Sink.Name, creates)...)
	}
	k.judgeRights(ctx, acls)
}

func (k *kafkaCheck) judgeRights(ctx context.Context, acls []kafka.ACL) {
	var lacking []string
	var commands []report.Statement
	for _, a := range acls {
		commands = append(commands, forAdministrator(k.cluster.Grant(cmp.Or(k.Principal, "User:NAME"), a)))
		if name := a.Kind + " " + a.Name; k.lacks(ctx, a) && !slices.Contains(lacking, name) {
			lacking = append(lacking, name)
		}
	}
	switch {
	case len(lacking) > 0:
		k.area.Add(report.Failed, "ACLs", "this user lacks rights on "+strings.Join(lacking, ", "), commands...)
	case k.denied:
		k.area.Add(report.Warning, "ACLs", "this user lacks rights on the topics above", commands...)
	case k.cluster.AwaitTopics:
		k.area.Add(report.OK, "ACLs", "none was found lacking; those below are all that is needed", commands...)
	}
}

// lacks reports whether the cluster says that we lack a right. Of a transactional
// id, and of a topic or group that is not there yet, it only tells whether we have any.
func (k *kafkaCheck) lacks(ctx context.Context, a kafka.ACL) bool {
	admin, name := kadm.NewClient(k.client), a.Name
	var allowed []kadm.ACLOperation
	var err error
	switch a.Kind {
	case "topic":
		if a.Prefixed {
			name = k.Source.Prefix.DDL()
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
	return kafka.IsDenied(err) || len(allowed) > 0 && slices.ContainsFunc(a.Operations, func(operation string) bool {
		wanted, _ := kmsg.ParseACLOperation(operation)
		return !slices.Contains(allowed, wanted)
	})
}
