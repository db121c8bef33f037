package check

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

// A kafkaCheck is the check of a cluster that has let us in.
type kafkaCheck struct {
	Plan
	area    report.Area
	cluster kafka.Cluster
	client  *kgo.Client
	// denied is set once the cluster's ACLs have refused something.
	denied bool
}

func (p Plan) checkKafka(ctx context.Context, area report.Area, tables []*event.DDL) {
	k := kafkaCheck{Plan: p, area: area, cluster: kafka.Cluster{Brokers: p.Source.Brokers, KafkaOptions: p.Source.Kafka}}
	k.connected(ctx, func() {
		k.checkTopics(ctx, tables)
		k.checkRights(ctx)
	})
}

// connected checks the brokers, and if they let us in goes on with the rest.
func (k *kafkaCheck) connected(ctx context.Context, rest func()) {
	area := k.area
	var brokers kadm.BrokerDetails
	err := k.cluster.Ping(ctx)
	if err == nil {
		k.client, err = k.cluster.Client()
	}
	if err == nil {
		defer k.client.Close()
		brokers, err = kadm.NewClient(k.client).ListBrokers(ctx)
	}
	if err != nil {
		area.Add(report.Failed, "brokers", err.Error())
		return
	}
	silent := 0
	for _, b := range brokers { // a client goes on to the addresses that the seeds advertise
		if !answers(ctx, k.client.Broker(int(b.NodeID))) {
			silent++
			area.Add(report.Failed, "brokers", fmt.Sprintf("broker %d advertises %s:%d, where it does not answer; check its advertised.listeners", b.NodeID, b.Host, b.Port))
		}
	}
	if silent == 0 {
		area.Add(report.OK, "brokers", report.Count(len(brokers), "broker")+" answered")
	}
	rest()
}

func answers(ctx context.Context, broker *kgo.Broker) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := broker.Request(ctx, kmsg.NewPtrApiVersionsRequest())
	return err == nil
}

// forAdministrator makes a command line of Kafka's own programs into a fix.
func forAdministrator(command string) report.Statement {
	return report.Statement{Server: "Kafka, as an administrator; to log in, add --command-config FILE", SQL: command, Shell: true}
}
