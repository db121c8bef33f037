package bench

import (
	"errors"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/testcontainers"
)

// targetDelay is what the network adds to each round trip to a target.
const targetDelay = 1500 * time.Microsecond

// newSource returns a database that waits for the disk.
func newSource(b *testing.B) database {
	return connect(b, testcontainers.DurablePostgres(b, "source"))
}

// A distantDatabase waits for the disk, on another server than the sources. What is
// measured connects to far.url, while the benchmark's own queries take the short way.
type distantDatabase struct {
	database
	far *delayProxy
}

func newDistantDatabase(b *testing.B) distantDatabase {
	d := connect(b, testcontainers.DurablePostgres(b, "target"))
	return distantDatabase{d, newDelayProxy(b, d.url)}
}

// A delayProxy holds each request back for targetDelay. As on a network, requests
// that are sent without waiting for an answer travel together.
type delayProxy struct {
	url string
	// roundTrips counts the requests that followed an answer, or opened a connection.
	roundTrips atomic.Int64
}

// newDelayProxy stands before the server of a URL until the benchmark ends.
func newDelayProxy(b *testing.B, serverURL string) *delayProxy {
	u, err := url.Parse(serverURL)
	must(b, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	server := u.Host
	u.Host = listener.Addr().String()
	p := &delayProxy{url: u.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, server)
		}
	}()
	return p
}

// A packet is part of a request on its way.
type packet struct {
	data []byte
	due  time.Time
}

// relay serves one client. Whatever fails, the client sees its connection end.
func (p *delayProxy) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var awaitsAnswer atomic.Bool
	inFlight := make(chan packet, 64)
	go func() {
		defer close(inFlight)
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			wasWaiting := awaitsAnswer.Swap(true)
			if !wasWaiting {
				p.roundTrips.Add(1)
			}
			inFlight <- packet{append([]byte(nil), data...), time.Now().Add(targetDelay)}
			return len(data), nil
		}), client)
	}()
	go func() {
		_ = errors.Join(deliver(server, inFlight), server.Close())
		for range inFlight { // so that the reader can end
			continue
		}
	}()
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		awaitsAnswer.Store(false)
		return client.Write(data)
	}), server)
}

// deliver writes each packet when it is due.
func deliver(server io.Writer, inFlight <-chan packet) error {
	timer, err := newFineTimer()
	if err != nil {
		return err
	}
	defer timer.close()
	for p := range inFlight {
		if err := timer.sleep(time.Until(p.due)); err != nil {
			return err
		}
		if _, err := server.Write(p.data); err != nil {
			return err
		}
	}
	return nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// BenchmarkDistance shows what the set-up adds: the time of a round trip to a target, and of a commit there.
func BenchmarkDistance(b *testing.B) {
	d, f := newDistantDatabase(b), figures{}
	far := connect(b, d.far.url)
	d.run(b, "CREATE TABLE commits (id int)")
	const queries = 201
	before := d.far.roundTrips.Load()
	for range queries {
		f.add("near-ms", 1000*secondsOf(func() { d.run(b, "SELECT 1") }))
		f.add("far-ms", 1000*secondsOf(func() { far.run(b, "SELECT 1") }))
		f.add("commit-ms", 1000*secondsOf(func() { d.run(b, "INSERT INTO commits VALUES (1)") }))
	}
	if got := d.far.roundTrips.Load() - before; got != queries {
		b.Fatalf("the proxy has counted %d round trips, want %d", got, queries)
	}
	f.report(b)
}

func secondsOf(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}
