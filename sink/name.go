package sink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// A sink's name belongs to one target, since the tasks of a name share the partitions.
//
//  1. The target keeps a random id for the sink. Before a task joins the group,
//     it claims the name for that id on the control topic. The first claim holds,
//     until one replaces it: on an operator's word, or from the same address.
//  2. A copy of a target has the same id. So each task also stores an id of its own
//     in the target. A running task looks for that of each later claim in its own
//     target, and refuses the claim if it is not there.

const (
	// recentTasks is how many tasks' ids a target keeps for a sink.
	recentTasks = 100
	// refusalWait is how long running tasks have to refuse a claim before its task joins them. A later refusal stops it too.
	refusalWait = time.Second
)

// An identity is what a target keeps for a sink.
type identity struct {
	Target string   `json:"target"`
	Tasks  []string `json:"tasks"`
}

// A claimant is what a task remembers of its claim through failures.
type claimant struct {
	// claim is zero until it has held.
	claim event.Claim
	// judged is the control topic's offset after its claim, or the last that it has judged since.
	judged int64
}

// A naming is what the control topic says of the sink's name.
type naming struct {
	holder event.Claim
	// unjudged holds the claims that have held since this task's own.
	unjudged []placedClaim
	// refusal is the claim that refuses this task's.
	refusal *event.Claim
}

type placedClaim struct {
	event.Claim
	offset int64
}

func (n *naming) admits(c event.Claim) bool {
	return n.holder.Target == "" || c.Target == n.holder.Target || c.Replaces == n.holder.Target || c.Refuses != ""
}

// takeClaim folds a claim to this sink's name.
func (k *task) takeClaim(c event.Claim, offset int64) {
	if k.claimant == nil || !k.naming.admits(c) {
		return
	}
	k.naming.holder = c
	own := k.claimant.claim
	switch {
	case own.Task == "":
	case c.Refuses == own.Task:
		k.naming.refusal = &c
	case c.Refuses == "" && offset >= k.claimant.judged:
		k.naming.unjudged = append(k.naming.unjudged, placedClaim{c, offset})
	}
}

// claimName makes sure that the sink's name belongs to this target.
func (k *task) claimName(ctx context.Context) error {
	if k.sinks == nil {
		return nil
	}
	if err := k.sinks.load(ctx); err != nil {
		return err
	}
	stored := k.sinks.get(k.Owner()).Target
	if stored != "" && stored == k.claimant.claim.Target {
		return k.defendName(ctx)
	}
	claim := event.Claim{Target: stored, Address: k.Address, Task: rand.Text(), Replaces: k.Replaces}
	if k.naming.holder.Address == k.Address { // as when the target has been emptied
		claim.Replaces = cmp.Or(k.naming.holder.Target, k.Replaces)
	}
	if !k.naming.admits(claim) {
		return k.errNameTaken()
	}
	var err error
	claim.Target, err = k.enrol(ctx, claim.Task)
	if err != nil {
		return err
	}
	offset, err := k.publishClaim(ctx, claim)
	if err != nil {
		return err
	}
	*k.claimant = claimant{claim: claim, judged: offset + 1}
	k.naming.unjudged = nil
	for err == nil && k.controlAt <= offset {
		err = k.takeOwn(k.own.PollFetches(ctx))
	}
	if err == nil && k.naming.holder.Target != claim.Target { // another target's task has started at the same time
		err = k.errNameTaken()
	}
	if err != nil {
		*k.claimant = claimant{}
		return err
	}
	return k.awaitRefusal(ctx)
}

func (k *task) errNameTaken() error {
	holder := k.naming.holder
	return retry.Permanent(fmt.Errorf("the sink's name %q belongs to another target, %s; give this sink a name of its own in REDOLINE_SINK_NAME. "+
		"If this target is to replace that one, stop that one's tasks, and set REDOLINE_SINK_REPLACES=%s", k.Name, holder.Address, holder.Target))
}

// enrol stores a task's id in the target, and returns the target's.
func (k *task) enrol(ctx context.Context, task string) (string, error) {
	for {
		id := k.sinks.get(k.Owner())
		id.Target = cmp.Or(id.Target, rand.Text())
		id.Tasks = append(id.Tasks[max(0, len(id.Tasks)+1-recentTasks):], task)
		if err := k.sinks.set(ctx, k.Owner(), id); !errors.Is(err, ErrFenced) {
			return id.Target, err
		}
		if err := k.sinks.load(ctx); err != nil {
			return "", err
		}
	}
}

func (k *task) publishClaim(ctx context.Context, claim event.Claim) (offset int64, err error) {
	control := event.Control{Time: time.Now().UTC(), By: "sink " + k.Name, Sink: k.Name, Claim: &claim}
	record, err := control.Record(k.Prefix)
	if err == nil {
		err = k.own.ProduceSync(ctx, record).FirstErr()
	}
	if err != nil {
		return 0, fmt.Errorf("claim the sink's name on %s: %w", k.Prefix.Control(), err)
	}
	return record.Offset, nil
}

// awaitRefusal gives the tasks that run, if any do, the time to refuse this one's claim.
func (k *task) awaitRefusal(ctx context.Context) error {
	groups, err := kadm.NewClient(k.own).DescribeGroups(ctx, k.Name)
	if err != nil {
		return fmt.Errorf("describe the consumer group %s: %w", k.Name, err)
	}
	if len(groups[k.Name].Members) > 0 {
		if err := retry.Sleep(ctx, refusalWait); err != nil {
			return err
		}
	}
	if err := k.takeOwn(k.own.PollFetches(nil)); err != nil { //nolint:staticcheck // nil asks not to wait
		return err
	}
	return k.defendName(ctx)
}

// defendName refuses the later claims of tasks that write elsewhere, and ends this task if its own is refused.
func (k *task) defendName(ctx context.Context) error {
	if refusal := k.naming.refusal; refusal != nil {
		return retry.Permanent(fmt.Errorf("a running task of the sink %q writes to another target, %s, of which this one may be a copy; "+
			"stop that task, or give this sink a name of its own in REDOLINE_SINK_NAME", k.Name, refusal.Address))
	}
	if len(k.naming.unjudged) == 0 {
		return nil
	}
	if err := k.checkIdentity(ctx); err != nil {
		return err
	}
	for _, rival := range k.naming.unjudged {
		if !slices.Contains(k.sinks.get(k.Owner()).Tasks, rival.Task) {
			k.Log.Warn("refusing a task of this sink's name that writes to another target", "target", rival.Address)
			refusal := k.claimant.claim
			refusal.Refuses = rival.Task
			if _, err := k.publishClaim(ctx, refusal); err != nil {
				return err
			}
		}
		k.claimant.judged = rival.offset + 1
	}
	k.naming.unjudged = nil
	return nil
}

// checkIdentity returns errRewound if the target is no longer the one that the name was claimed for.
func (k *task) checkIdentity(ctx context.Context) error {
	if k.sinks == nil {
		return nil
	}
	if err := k.sinks.load(ctx); err != nil {
		return err
	}
	if k.sinks.get(k.Owner()).Target != k.claimant.claim.Target {
		return errRewound
	}
	return nil
}
