// Package pipeline runs a source task and a sink task in one process.
package pipeline

import (
	"context"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
)

// A Pipeline is a source and a sink.
type Pipeline struct {
	Source source.Config
	Reader source.Reader
	Sink   sink.Config
	Target sink.Target
}

// Run runs both tasks until ctx ends or the sink fails. If the source ends or
// fails first, the sink still applies what it has published.
func (p Pipeline) Run(ctx context.Context) error {
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var sourceErr error
	published := make(chan struct{})
	go func() {
		defer close(published)
		sourceErr = source.Run(reading, p.Source, p.Reader)
	}()

	p.Sink.Finish = published
	err := sink.Run(ctx, p.Sink, p.Target)
	stopReading()
	<-published
	if err != nil {
		return err
	}
	return sourceErr
}
