// Package kafkacheck tests a Kafka cluster and its schema registry for redoline
// check: both the pipeline's own, and those that a kafka:// target writes to.
//
// It changes nothing. For each gap it reports the command that closes it.
package kafkacheck

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/report"
)

// A Checker checks a cluster that has let us in, and adds what it finds to a report.
type Checker struct {
	area    report.Area
	cluster kafka.Cluster
	client  *kgo.Client
	// denied is set once the cluster's ACLs have refused something.
	denied bool
}

// Connect checks the brokers. ok is false if they do not let us in, which it has then reported.
func Connect(ctx context.Context, area report.Area, cluster kafka.Cluster) (c *Checker, ok bool) {
	client, brokers, err := listBrokers(ctx, cluster)
	if err != nil {
		area.Add(report.Failed, "brokers", err.Error())
		return nil, false
	}
	allAnswer := true
	for _, b := range brokers { // a client goes on to the addresses that the seeds advertise
		if !answers(ctx, client.Broker(int(b.NodeID))) {
			allAnswer = false
			area.Add(report.Failed, "brokers", fmt.Sprintf(
				"broker %d advertises %s:%d, where it does not answer; check its advertised.listeners", b.NodeID, b.Host, b.Port))
		}
	}
	if allAnswer {
		area.Add(report.OK, "brokers", report.Count(len(brokers), "broker")+" answered")
	}
	return &Checker{area: area, cluster: cluster, client: client}, true
}

// Close ends the connections.
func (c *Checker) Close() { c.client.Close() }

func listBrokers(ctx context.Context, cluster kafka.Cluster) (*kgo.Client, kadm.BrokerDetails, error) {
	if err := cluster.Ping(ctx); err != nil {
		return nil, nil, err
	}
	client, err := cluster.Client()
	if err != nil {
		return nil, nil, err
	}
	brokers, err := kadm.NewClient(client).ListBrokers(ctx)
	if err != nil {
		client.Close()
		return nil, nil, err
	}
	return client, brokers, nil
}

func answers(ctx context.Context, broker *kgo.Broker) bool {
	ctx, cancel := context.WithTimeout(ctx, report.Patience)
	defer cancel()
	_, err := broker.Request(ctx, kmsg.NewPtrApiVersionsRequest())
	return err == nil
}

// forAdministrator makes a command line of Kafka's own programs into a fix.
func forAdministrator(command string) report.Statement {
	return report.Statement{Server: "Kafka, as an administrator; to log in, add --command-config FILE", SQL: command, Shell: true}
}
