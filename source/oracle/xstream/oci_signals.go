//go:build xstream

package xstream

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// Oracle's client installs signal handlers when it starts and when it connects.
// They do not run on Go's signal stack, so a Ctrl-C, or a panic that Go would
// recover from, crashes the program. Only some can be turned off, in sqlnet.ora.

// A signalAction has room for a struct sigaction of any system, whose fields we need not know.
type signalAction [32]uint64

// signalHandlers are the process's handlers from before the library was loaded.
type signalHandlers struct {
	sigaction func(signal int32, set, was *signalAction) int32
	actions   map[int32]*signalAction
}

func saveSignalHandlers() (*signalHandlers, error) {
	symbol, err := purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
	if err != nil {
		return nil, fmt.Errorf("find sigaction in the C library: %w", err)
	}
	h := &signalHandlers{actions: map[int32]*signalAction{}}
	purego.RegisterFunc(&h.sigaction, symbol)
	const lastSignal = 31 // the real-time ones are the C library's business
	for signal := int32(1); signal <= lastSignal; signal++ {
		action := &signalAction{}
		if h.sigaction(signal, nil, action) == 0 {
			h.actions[signal] = action
		}
	}
	return h, nil
}

// restore puts them back. That fails only for SIGKILL and SIGSTOP, which nobody can handle.
func (h *signalHandlers) restore() {
	for signal, action := range h.actions {
		h.sigaction(signal, action, nil)
	}
}
