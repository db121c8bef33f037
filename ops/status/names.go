// Package status reads the state of a pipeline from Kafka.
package status

import "github.com/redoline/redoline/ops"

// These move here from package ops as soon as its callers use these names.
type (
	Change    = ops.Change
	Checks    = ops.Checks
	Column    = ops.Column
	Decision  = ops.Decision
	Follower  = ops.Follower
	Outage    = ops.Outage
	Pipeline  = ops.Pipeline
	Snapshot  = ops.Snapshot
	State     = ops.State
	Status    = ops.Status
	Style     = ops.Style
	Suspicion = ops.Suspicion
	Table     = ops.Table
)

// The states of a table.
const (
	Streaming = ops.Streaming
	Syncing   = ops.Syncing
	Rereading = ops.Rereading
	Paused    = ops.Paused
	Waiting   = ops.Waiting
	Stopped   = ops.Stopped
	Detached  = ops.Detached
	Unmapped  = ops.Unmapped
	Dropped   = ops.Dropped
)

// ErrRequest is wrapped by the error for a request that makes no sense as it stands.
var ErrRequest = ops.ErrRequest
