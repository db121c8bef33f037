package kafka

import (
	"github.com/redoline/redoline/event"
)

// An ACL is a right that a task needs.
type ACL struct {
	// Kind is topic, group or transactional-id.
	Kind, Name string
	// Prefixed extends it to every name that begins with Name.
	Prefixed   bool
	Operations []string
}

// SourceACLs returns what a source task needs. Its status page looks at the sink's group.
func SourceACLs(p event.Prefix, sink string, createsTopics bool) []ACL {
	return []ACL{
		{"topic", string(p) + ".", true, onTopics(createsTopics, "Read", "Write", "DescribeConfigs")},
		{"group", SourceGroup(p), false, []string{"Read"}},
		{"transactional-id", SourceGroup(p), false, []string{"Write"}},
		{"group", sink, false, []string{"Describe"}},
	}
}

// SinkACLs returns what a sink task needs, which covers the operator's commands too.
func SinkACLs(p event.Prefix, sink string, createsTopics bool) []ACL {
	return []ACL{
		{"topic", string(p) + ".", true, onTopics(createsTopics, "Read", "DescribeConfigs")},
		{"topic", p.Control(), false, []string{"Write"}},
		{"topic", p.DeadLetters(sink), false, []string{"Write"}},
		{"group", sink, false, []string{"Read"}},
		{"group", SourceGroup(p), false, []string{"Describe"}},
	}
}

func onTopics(create bool, operations ...string) []string {
	if create {
		return append(operations, "Create")
	}
	return operations
}

// Grant returns the command that gives a principal the right.
func (c Cluster) Grant(principal string, a ACL) string {
	command := c.tool("kafka-acls.sh") + " --add --allow-principal " + word(principal)
	for _, operation := range a.Operations {
		command += " --operation " + operation
	}
	command += " --" + a.Kind + " " + a.Name
	if a.Prefixed {
		command += " --resource-pattern-type prefixed"
	}
	return command
}
