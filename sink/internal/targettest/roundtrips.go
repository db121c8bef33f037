package targettest

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// Siblings creates the tables APP.T0, APP.T1 and so on in the table's target, with the same columns each.
func (t *Table) Siblings(n int, columns string) []*Table {
	t.Helper()
	tables := make([]*Table, n)
	for i := range tables {
		sibling := &Table{T: t.T, Address: t.Address, Target: t.Target, Revision: 1}
		c := sibling.Change(fmt.Sprintf("create table t%d (%s)", i, columns))
		c.After.ID = int64(i + 2)
		t.Must(t.Target.Alter(t.Context(), c, sink.TableState{ID: c.After.ID, Revision: 1}))
		sibling.Def = c.After
		tables[i] = sibling
	}
	return tables
}

// Inserts returns a batch that stores rows.
func (t *Table) Inserts(rows ...[]string) sink.Batch {
	b := sink.Batch{Table: t.Def, Revision: t.Revision}
	for _, values := range rows {
		b.Changes = append(b.Changes, schema.RowChange{Op: schema.Insert, After: row(values)})
	}
	return b
}

// RoundTrips counts those of a Write with one row and one move for each of so many tables, which have been written before.
func RoundTrips(t *testing.T, address string, open func(ctx context.Context, address, owner string) (sink.Target, error), tables int) int {
	t.Helper()
	counted, trips := countRoundTrips(t, address)
	first := Open(t, counted, open)
	all := first.Siblings(tables, "id number(9) primary key, v varchar2(10)")
	fewest := math.MaxInt
	for offset := range int64(4) { // a driver pings a connection that has been idle
		var batches []sink.Batch
		var moves []sink.Move
		for _, table := range all {
			batches = append(batches, table.Inserts([]string{fmt.Sprint(offset), "a"}))
			moves = append(moves, sink.Move{Partition: sink.Partition{Topic: table.Def.Name.Table}, From: offset, To: offset + 1})
		}
		trips.Store(0)
		first.Must(first.Target.Write(t.Context(), batches, moves))
		fewest = min(fewest, int(trips.Load()))
	}
	return fewest
}

// countRoundTrips returns another address of a server, and the number of requests there that have followed an answer.
func countRoundTrips(t *testing.T, address string) (string, *atomic.Int64) {
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	server, trips := u.Host, &atomic.Int64{}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, server, trips)
		}
	}()
	u.Host = listener.Addr().String()
	return u.String(), trips
}

// relay serves one client. Whatever fails, the client sees its connection end.
func relay(client net.Conn, address string, trips *atomic.Int64) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var answered atomic.Bool
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, io.TeeReader(client, observer(func() {
			if answered.Swap(false) {
				trips.Add(1)
			}
		})))
	}()
	_, _ = io.Copy(client, io.TeeReader(server, observer(func() { answered.Store(true) })))
}

// An observer is called at each write.
type observer func()

func (o observer) Write(data []byte) (int, error) {
	o()
	return len(data), nil
}
