package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const (
	customers = "SHOP.CUSTOMERS"
	orders    = "SHOP.ORDERS"
	coupons   = "SHOP.COUPONS"
)

// A shop is an application, and the releases that change its tables.
type shop struct {
	db     *orasim.DB
	random *rand.Rand

	// What the application knows of its tables, which each release updates.
	visits, city              string
	hasFax, hasTier, hasCents bool

	customers, orders     int
	committed, rolledBack int
}

func newShop(db *orasim.DB) *shop {
	return &shop{db: db, random: rand.New(rand.NewPCG(1, 1)), visits: "SHOP.VISITS", city: "TOWN", hasFax: true}
}

type ddl = func() (string, error)

func (s *shop) create(name string, columns ...orasim.Column) ddl {
	spec := orasim.Spec{Columns: columns}
	if columns[0].Name == "ID" {
		spec.Keys = []orasim.Key{{Columns: []string{"ID"}}}
	}
	return func() (string, error) { return s.db.CreateTable(name, spec) }
}

// run creates the tables, and then does business between the releases.
func (s *shop) run(ctx context.Context) error {
	type column = orasim.Column
	id := column{Name: "ID", Type: orasim.Number(10, 0)}
	for _, create := range []ddl{
		s.create(customers, id, column{Name: "TOWN", Type: orasim.Varchar2(40)}, column{Name: "FAX", Type: orasim.Varchar2(20)}),
		s.create(orders, id, column{Name: "CUSTOMER", Type: orasim.Number(10, 0)}, column{Name: "TOTAL", Type: orasim.Number(6, 0)},
			column{Name: "STATE", Type: orasim.Varchar2(10)}),
		s.create(s.visits, column{Name: "PAGE", Type: orasim.Varchar2(40)}, column{Name: "SEEN", Type: orasim.Date}),
		s.create(coupons, id),
	} {
		if _, err := create(); err != nil {
			return err
		}
	}
	releases := []ddl{
		func() (string, error) {
			s.hasTier = true
			return s.db.AddColumn(customers, column{Name: "TIER", Type: orasim.Varchar2(10), NotNull: true, Default: "basic"})
		},
		func() (string, error) {
			s.hasCents = true
			return s.db.ModifyColumn(orders, column{Name: "TOTAL", Type: orasim.Number(12, 2)})
		},
		func() (string, error) { s.city = "CITY"; return s.db.RenameColumn(customers, "TOWN", "CITY") },
		func() (string, error) { s.hasFax = false; return s.db.DropColumn(customers, "FAX") },
		func() (string, error) { return s.db.Truncate(s.visits) },
		func() (string, error) {
			s.visits = "SHOP.PAGE_VIEWS"
			return s.db.RenameTable("SHOP.VISITS", "PAGE_VIEWS")
		},
		func() (string, error) { return s.db.DropTable(coupons, false) },
	}
	for _, release := range releases {
		if err := s.trade(ctx); err != nil {
			return err
		}
		if _, err := release(); err != nil {
			return err
		}
	}
	return s.trade(ctx)
}

func (s *shop) trade(ctx context.Context) error {
	for range 10 {
		for range 25 {
			if err := s.visit(); err != nil {
				return err
			}
		}
		if err := retry.Sleep(ctx, 40*time.Millisecond); err != nil {
			return err
		}
	}
	s.db.SwitchLog()
	return nil
}

func (s *shop) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

// visit is one transaction.
func (s *shop) visit() error {
	tx := s.db.Begin()
	errs := []error{tx.Insert(s.visits, orasim.Values{
		"PAGE": s.pick("/", "/search", "/basket"), "SEEN": time.Now().Format("2006-01-02T15:04:05"),
	})}
	if s.customers == 0 || s.random.IntN(4) == 0 {
		s.customers++
		row := orasim.Values{"ID": strconv.Itoa(s.customers), s.city: s.pick("Zürich", "São Paulo", "Kraków", "L'Aquila", "東京")}
		if s.hasFax {
			row["FAX"] = fmt.Sprintf("555-01%02d", s.random.IntN(100))
		}
		if s.hasTier {
			row["TIER"] = s.pick("basic", "gold")
		}
		errs = append(errs, tx.Insert(customers, row))
	}

	s.orders++
	total := strconv.Itoa(1 + s.random.IntN(500))
	if s.hasCents {
		total += s.pick(".25", ".5", ".99")
	}
	errs = append(errs, tx.Insert(orders, orasim.Values{
		"ID": strconv.Itoa(s.orders), "CUSTOMER": strconv.Itoa(1 + s.random.IntN(s.customers)), "TOTAL": total, "STATE": "new",
	}))
	earlier := orasim.Values{"ID": strconv.Itoa(1 + s.random.IntN(s.orders))}
	var err error
	if s.random.IntN(10) == 0 {
		_, err = tx.Delete(orders, earlier)
	} else {
		_, err = tx.Update(orders, orasim.Values{"STATE": s.pick("paid", "shipped")}, earlier)
	}

	if s.random.IntN(20) == 0 {
		s.rolledBack++
		return errors.Join(append(errs, err, tx.Rollback())...)
	}
	s.committed++
	return errors.Join(append(errs, err, tx.Commit())...)
}
