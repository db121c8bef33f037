// Command simsource is redoline source for a simulated database that another
// process serves. SIGUSR1 fills its disk: from then on no file can grow.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

func main() {
	full := make(chan os.Signal, 1)
	signal.Notify(full, syscall.SIGUSR1)
	go func() {
		<-full
		slog.Info("the disk is full", "error", syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{}))
	}()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := run(ctx); ctx.Err() == nil {
		slog.Error("the source task has ended", "error", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	database := flag.String("database", "", "the simulator's address")
	brokers := flag.String("brokers", "", "as REDOLINE_KAFKA_BROKERS")
	registry := flag.String("registry", "", "as REDOLINE_REGISTRY_URL")
	listed := flag.String("tables", "", "as REDOLINE_TABLES")
	dir := flag.String("spill", "", "the folder to spill to")
	flag.Parse()
	tables, err := filter.ParseTables(*listed)
	if err != nil {
		return err
	}
	connector := bridge.Dial(*database)
	return source.Run(ctx, source.Config{
		Brokers: strings.Split(*brokers, ","), RegistryURL: *registry, Prefix: "redoline", Partitions: 3, Tables: tables,
		Scanner: flashback.New(connector, ""), Snapshots: source.SnapshotLimits{Sessions: 2, ChunkRows: 20, Dir: *dir},
	}, &logminer.Live{
		Connector: connector, Tables: tables, Poll: 100 * time.Millisecond, SpillDir: *dir, MemoryBytes: 1 << 20, Log: slog.Default(),
	})
}
