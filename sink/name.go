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

type placedClaim struct {
	event.Claim
	offset int64
}

// A nameClaim is a task's side of that protocol.
type nameClaim struct {
	config  Config
	own     *ownTopics
	control controlWriter
	// sinks is nil if the target cannot keep an identity, and then no claim is made.
	sinks    *register[identity]
	claimant *claimant

	// holder is the last claim on the control topic that has held.
	holder event.Claim
	// unjudged holds the claims that have held since this task's own.
	unjudged []placedClaim
	// refusal is the claim that refuses this task's.
	refusal *event.Claim
}

func newNameClaim(c Config, target Traits, own *ownTopics, control controlWriter, claimant *claimant) *nameClaim {
	n := &nameClaim{config: c, own: own, control: control, claimant: claimant}
	if target.As != nil {
		n.sinks = newRegister[identity](target, sinksOwner)
	}
	return n
}

// stored returns the sink's identity as of the last load.
func (n *nameClaim) stored() identity { return n.sinks.get(n.config.Owner()) }

func (n *nameClaim) admits(c event.Claim) bool {
	return n.holder.Target == "" || c.Target == n.holder.Target || c.Replaces == n.holder.Target || c.Refuses != ""
}

// take folds a claim to this sink's name.
func (n *nameClaim) take(c event.Claim, offset int64) {
	if !n.admits(c) {
		return
	}
	n.holder = c
	own := n.claimant.claim
	switch {
	case own.Task == "":
	case c.Refuses == own.Task:
		n.refusal = &c
	case c.Refuses == "" && offset >= n.claimant.judged:
		n.unjudged = append(n.unjudged, placedClaim{c, offset})
	}
}

// claim makes sure that the sink's name belongs to this target.
func (n *nameClaim) claim(ctx context.Context) error {
	if n.sinks == nil {
		return nil
	}
	if err := n.sinks.load(ctx); err != nil {
		return err
	}
	stored := n.stored().Target
	if stored != "" && stored == n.claimant.claim.Target {
		return n.defend(ctx)
	}

	claim := event.Claim{Target: stored, Address: n.config.Address, Task: rand.Text(), Replaces: n.config.Replaces}
	if n.holder.Address == claim.Address { // as when the target has been emptied
		claim.Replaces = cmp.Or(n.holder.Target, claim.Replaces)
	}
	if !n.admits(claim) {
		return n.errTaken()
	}
	var err error
	claim.Target, err = n.enrol(ctx, claim.Task)
	if err != nil {
		return err
	}
	if err := n.publish(ctx, claim); err != nil {
		return err
	}
	return n.awaitRefusal(ctx)
}

func (n *nameClaim) errTaken() error {
	return retry.Permanent(fmt.Errorf("the sink's name %q belongs to another target, %s; "+
		"give this sink a name of its own in REDOLINE_SINK_NAME. "+
		"If this target is to replace that one, stop that one's tasks, and set REDOLINE_SINK_REPLACES=%s",
		n.config.Name, n.holder.Address, n.holder.Target))
}

// enrol stores a task's id in the target, and returns the target's.
func (n *nameClaim) enrol(ctx context.Context, task string) (string, error) {
	for {
		id := n.stored()
		id.Target = cmp.Or(id.Target, rand.Text())
		id.Tasks = append(id.Tasks[max(0, len(id.Tasks)+1-recentTasks):], task)
		if err := n.sinks.set(ctx, n.config.Owner(), id); !errors.Is(err, ErrFenced) {
			return id.Target, err
		}
		if err := n.sinks.load(ctx); err != nil {
			return "", err
		}
	}
}

// publish writes this task's claim, and reads the topic up to there to see that it holds.
func (n *nameClaim) publish(ctx context.Context, claim event.Claim) error {
	offset, err := n.control.claim(ctx, claim)
	if err != nil {
		return err
	}
	*n.claimant = claimant{claim: claim, judged: offset + 1}
	n.unjudged = nil
	err = n.own.catchUp(ctx, n.config.Prefix.Control(), offset+1)
	if err == nil && n.holder.Target != claim.Target { // another target's task has started at the same time
		err = n.errTaken()
	}
	if err != nil {
		*n.claimant = claimant{}
	}
	return err
}

// awaitRefusal gives the tasks that run, if any do, the time to refuse this one's claim.
func (n *nameClaim) awaitRefusal(ctx context.Context) error {
	group := n.config.Name
	groups, err := kadm.NewClient(n.own.client()).DescribeGroups(ctx, group)
	if err != nil {
		return fmt.Errorf("describe the consumer group %s: %w", group, err)
	}
	if len(groups[group].Members) > 0 {
		if err := retry.Sleep(ctx, refusalWait); err != nil {
			return err
		}
	}
	if err := n.own.poll(); err != nil {
		return err
	}
	return n.defend(ctx)
}

// defend refuses the later claims of tasks that write elsewhere, and ends this task if its own is refused.
func (n *nameClaim) defend(ctx context.Context) error {
	if n.refusal != nil {
		return retry.Permanent(fmt.Errorf("a running task of the sink %q writes to another target, %s, of which this one may be a copy; "+
			"stop that task, or give this sink a name of its own in REDOLINE_SINK_NAME", n.config.Name, n.refusal.Address))
	}
	if len(n.unjudged) == 0 {
		return nil
	}
	if err := n.checkIdentity(ctx); err != nil {
		return err
	}
	for _, rival := range n.unjudged {
		if !slices.Contains(n.stored().Tasks, rival.Task) {
			n.config.Log.Warn("refusing a task of this sink's name that writes to another target", "target", rival.Address)
			refusal := n.claimant.claim
			refusal.Refuses = rival.Task
			if _, err := n.control.claim(ctx, refusal); err != nil {
				return err
			}
		}
		n.claimant.judged = rival.offset + 1
	}
	n.unjudged = nil
	return nil
}

// checkIdentity returns errRewound if the target is no longer the one that the name was claimed for.
func (n *nameClaim) checkIdentity(ctx context.Context) error {
	if n.sinks == nil {
		return nil
	}
	if err := n.sinks.load(ctx); err != nil {
		return err
	}
	if n.stored().Target != n.claimant.claim.Target {
		return errRewound
	}
	return nil
}
