package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/internal/publish"
)

var errDeposed = errors.New("another source task has taken over")

// whileElected waits until the group assigns this task the one partition of
// the checkpoint topic, and calls serve with a context that ends if it loses
// it. The election only keeps standbys from fencing each other in turn; it is
// the transactional id that makes it safe.
func whileElected(ctx context.Context, c Config, serve func(context.Context) error) error {
	group := kafka.SourceGroup(c.Prefix) // also the active task's transactional id
	term, depose := context.WithCancelCause(ctx)
	defer depose(nil)
	elected := make(chan struct{}, 1)
	client, err := c.cluster().Client(append(kafka.Group(group),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			if len(assigned) > 0 && term.Err() == nil {
				elected <- struct{}{}
			}
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			if len(revoked) > 0 {
				depose(errDeposed)
			}
		}),
	)...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := kafka.EnsureOwnTopics(ctx, client, c.Prefix); err != nil {
		return err
	}
	client.PauseFetchTopics(c.Prefix.Checkpoint())
	client.AddConsumeTopics(c.Prefix.Checkpoint())

	for announced := false; ; announced = true {
		select {
		case <-elected:
			return serve(term)
		case <-term.Done():
			return context.Cause(term)
		case <-time.After(5 * time.Second):
		}
		if err := client.PollFetches(nil).Err(); err != nil { //nolint:staticcheck // nil asks not to wait
			return kafka.Advise(fmt.Errorf("join group %s: %w", group, err))
		}
		retry.Note(ctx, publish.Task, nil)
		if !announced {
			c.Log.Info("standing by while another source task is active", "prefix", c.Prefix)
		}
	}
}
