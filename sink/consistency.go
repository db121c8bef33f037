package sink

// A consistency is a way to put the queued rows and the pending events in order, and apply them.
type consistency interface {
	// steps returns those that apply what can be applied. Each turn repeats them until they store nothing.
	steps() []step
	// needs reports whether more of a partition must be fetched, however much of it is queued.
	needs(Partition) bool
	// waiting reports whether it holds anything of its own that another task could release.
	waiting() bool
	// reached reports whether all rows of a goal have been applied, or wait for an operator.
	// The goal's events and requests have been read.
	reached(*goal) bool
}

// A mode is a consistency, with what that asks of the rest of the task.
type mode struct {
	// pausesAll is set if any table's pause holds up the others, and oneTask if one task takes all partitions.
	pausesAll, oneTask bool
	// resumesOften is set if partitions wait for each other, so that a resumed one must be fetched soon.
	resumesOften bool
	start        func(modeParts) consistency
}

// modeParts are those of a task that a consistency works with.
type modeParts struct {
	progress *progress
	own      *ownTopics
	consumer *consumer
	applier  *applier
	rows     *rowApplier
}

// mode is the only reader of Transactional in a task.
func (c Config) mode() mode {
	if c.Transactional {
		start := func(parts modeParts) consistency { return startTransactionMode(c, parts) }
		return mode{pausesAll: true, oneTask: true, resumesOften: true, start: start}
	}
	start := func(parts modeParts) consistency { return startKeyMode(c, parts) }
	return mode{pausesAll: c.PauseSink, start: start}
}
