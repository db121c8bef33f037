package sink

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// allToOne is a group's balancer that gives all partitions of a prefix to one member. Sinks of several prefixes may have one name.
type allToOne struct{ kgo.GroupBalancer }

func (allToOne) ProtocolName() string { return "redoline-transaction" }

func (a allToOne) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	b, err := kgo.NewConsumerBalancer(a, members)
	if err != nil {
		return nil, nil, err
	}
	return b, b.MemberTopics(), nil
}

func (allToOne) Balance(b *kgo.ConsumerBalancer, sizes map[string]int32) kgo.IntoSyncAssignment {
	plan := b.NewPlan()
	type candidate struct {
		member *kmsg.JoinGroupResponseMember
		topics []string
	}
	var candidates []candidate
	b.EachMember(func(m *kmsg.JoinGroupResponseMember, wishes *kmsg.ConsumerMemberMetadata) {
		candidates = append(candidates, candidate{m, wishes.Topics})
	})
	// A frozen member falls behind, and wishes for fewer topics.
	slices.SortStableFunc(candidates, func(a, b candidate) int { return len(b.topics) - len(a.topics) })
	given := map[string]bool{}
	for _, c := range candidates {
		if slices.ContainsFunc(c.topics, func(topic string) bool { return given[topic] }) {
			continue
		}
		for _, topic := range c.topics {
			given[topic] = true
			for i := range sizes[topic] {
				plan.AddPartition(c.member, topic, i)
			}
		}
	}
	return plan
}
