package check

import (
	"context"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	target "github.com/redoline/redoline/sink/kafka"
	"github.com/redoline/redoline/source"
)

// Kafka returns the check of the cluster and registry that a copy goes to. principal is as in a Plan.
func Kafka(c target.Config, principal string) Target {
	return func(ctx context.Context, area report.Area, tables []schema.Name) {
		var found report.Report
		k := kafkaCheck{
			Plan: Plan{Source: source.Config{Prefix: c.Prefix}, Principal: principal},
			area: found.Area(""), cluster: kafka.Cluster{Brokers: c.Brokers, KafkaOptions: c.Kafka},
		}
		k.connected(ctx, func() {
			if opened, err := target.Open(ctx, c, ""); err != nil { // which creates nothing
				k.area.Add(report.Failed, "prefix", err.Error())
			} else {
				_ = opened.Close()
			}
			k.judgeTopics(ctx, "own topics", report.Failed, "each has one partition, and loses nothing", k.cluster.CopyTopics(c.Prefix)...)
			var specs []kafka.Spec
			for _, name := range tables {
				specs = append(specs, k.cluster.TableTopic(c.Prefix.Table(name), max(c.Partitions, 1)))
			}
			if len(specs) > 0 {
				k.judgeTopics(ctx, "tables' topics", report.Failed, "each exists, and none is compacted", specs...)
			}
			k.judgeRights(ctx, kafka.CopyACLs(c.Prefix, !c.Kafka.AwaitTopics))
		})
		registry := len(found.Items)
		checkRegistry(ctx, k.area, c.Registry())
		found.Items[registry].Name = "registry"
		for _, item := range found.Items {
			area.Add(item.Status, item.Name, kafka.AsOptions(item.Detail), item.Fix...)
		}
	}
}
