package sink

import (
	"context"
)

// Owner returns the name under which a target keeps the sink's progress.
func (c Config) Owner() string { return string(c.Prefix) + "/" + c.Name }

// stillSums reports whether a target's progress is known to add up to a sum.
func stillSums(ctx context.Context, target Target, sum int64) (bool, error) {
	currentSum := target.Traits().Sum
	if currentSum == nil {
		return false, nil
	}
	now, err := currentSum(ctx)
	return err == nil && now == sum, err
}
