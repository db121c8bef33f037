package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/monitor"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
)

// openingHours bounds the trade, since the simulated database keeps all its rows and redo in memory.
const openingHours = time.Hour

// Serve plays the demo until ctx ends, with the status page on a listener.
// The sink pauses at the one dropped column, for the page's reader to decide.
func Serve(ctx context.Context, dataDir string, out io.Writer, listener net.Listener) error {
	return perform(ctx, dataDir, out, sink.Policy{DropTable: sink.Drop, DropColumn: sink.Pause}, func(ctx context.Context, s stage) error {
		if err := s.shop.run(ctx); err != nil {
			return err
		}
		err := s.await(ctx, "the sink did not pause", func(s *status.Status) bool {
			for _, t := range s.Tables {
				if t.Pause == nil && t.Behind > 0 { // its DDL is yet to be printed
					return false
				}
			}
			return !s.Healthy()
		})
		if err != nil {
			return err
		}
		token := rand.Text()
		stopPage := monitor.Start(ctx, monitor.Config{Pipeline: s.pipeline, Token: token, Log: s.log}, listener)
		defer stopPage()
		fmt.Fprintf(out, "\nThe shop has dropped a column, and the sink's policy is to ask first.\n"+
			"%s is paused, while the other tables go on. Decide on the status page:\n\n  http://%s/#token=%s\n\n"+
			"Or in another terminal:\n\n  REDOLINE_DATA_DIR=%s redoline status\n\nCtrl-C ends the demo.\n",
			customers, listener.Addr(), token, s.dir)
		for began := time.Now(); time.Since(began) < openingHours; {
			if err := s.shop.visit(); err != nil {
				return err
			}
			if err := retry.Sleep(ctx, time.Duration(s.shop.random.IntN(300))*time.Millisecond); err != nil {
				return err
			}
		}
		fmt.Fprintln(out, "\nThe shop has closed. The page stays open.")
		<-ctx.Done()
		return ctx.Err()
	})
}
