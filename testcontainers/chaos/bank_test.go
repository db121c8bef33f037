package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim"
)

const (
	accounts       = 8
	openingBalance = 1000
	// keptTransfers is how many stay before the oldest is deleted, with its entries.
	keptTransfers = 40
	// receipts is how many branches each transfer writes to.
	receipts = 3
)

// The bank's tables in the source. JOURNAL has no key and is never emptied, so
// a row that is lost or repeated shows for ever.
var bankTables = []string{
	"CREATE TABLE bank.accounts (id NUMBER(9) PRIMARY KEY, balance NUMBER(18), last_paid NUMBER(9), memo VARCHAR2(4000))",
	"CREATE TABLE bank.transfers (id NUMBER(9) PRIMARY KEY)",
	"CREATE TABLE bank.entries (id NUMBER(9) PRIMARY KEY, transfer NUMBER(9), account NUMBER(9), amount NUMBER(18))",
	"CREATE TABLE bank.journal (transfer NUMBER(9))",
}

// bankByHand makes them in the target of the sink that keeps transactions whole.
var bankByHand = []string{
	"CREATE SCHEMA bank",
	"CREATE TABLE bank.accounts (id bigint PRIMARY KEY, balance bigint, last_paid bigint, memo text)",
	"CREATE TABLE bank.transfers (id bigint PRIMARY KEY)",
	"CREATE TABLE bank.entries (id bigint PRIMARY KEY, transfer bigint REFERENCES bank.transfers, " +
		"account bigint REFERENCES bank.accounts, amount bigint)",
	"CREATE TABLE bank.journal (transfer bigint)",
}

// A bank moves money between accounts, so that only a part of a transaction changes the total.
type bank struct {
	db        *orasim.DB
	random    *rand.Rand
	moved     [accounts]int
	transfers int
	// branches counts the tables in which a transfer may also leave a receipt.
	branches int
}

// createBranch returns a branch's table. Every fifth has no key. None is emptied, like the journal.
func createBranch(n int) string {
	key := " PRIMARY KEY"
	if n%5 == 0 {
		key = ""
	}
	return fmt.Sprintf("CREATE TABLE bank.branch_%d (transfer NUMBER(9)%s, amount NUMBER(18))", n, key)
}

func (b *bank) open() error {
	statements := slices.Clone(bankTables)
	for n := range b.branches {
		statements = append(statements, createBranch(n))
	}
	for _, statement := range statements {
		name := strings.Fields(statement)[2]
		addLogging := "ALTER TABLE " + name + " ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"
		if err := cmp.Or(b.db.Exec("BANK", statement), b.db.Exec("BANK", addLogging)); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	tx := b.db.Begin()
	for id := range accounts {
		if err := tx.Insert("BANK.ACCOUNTS", values("ID", id, "BALANCE", openingBalance, "LAST_PAID", 0)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// transfer has the next account pay another. It rewrites a memo of 4000 bytes
// that often between the debit and the credit.
func (b *bank) transfer(memos int) (err error) {
	b.transfers++
	n, amount, tx := b.transfers, 1+b.random.IntN(100), b.db.Begin()
	from := n % accounts
	to := (from + 1 + b.random.IntN(accounts-1)) % accounts
	note := func(_ int, problem error) { err = cmp.Or(err, problem) }
	book := func(entry, account, amount int, more ...any) {
		b.moved[account] += amount
		note(tx.Update("BANK.ACCOUNTS", values(append(more, "BALANCE", openingBalance+b.moved[account])...), values("ID", account)))
		note(0, tx.Insert("BANK.ENTRIES", values("ID", entry, "TRANSFER", n, "ACCOUNT", account, "AMOUNT", amount)))
	}

	note(0, tx.Insert("BANK.TRANSFERS", values("ID", n)))
	book(2*n, from, -amount, "LAST_PAID", n)
	for left := memos - 1; left >= 0; left-- {
		note(tx.Update("BANK.ACCOUNTS", values("MEMO", strings.Repeat(strconv.Itoa(left%10), 4000*min(left, 1))), values("ID", from)))
	}
	book(2*n+1, to, amount)
	note(tx.Delete("BANK.ENTRIES", values("TRANSFER", n-keptTransfers)))
	note(tx.Delete("BANK.TRANSFERS", values("ID", n-keptTransfers)))
	for _, branch := range b.random.Perm(b.branches)[:min(b.branches, receipts)] {
		note(0, tx.Insert(fmt.Sprint("BANK.BRANCH_", branch), values("TRANSFER", n, "AMOUNT", amount)))
	}
	note(0, tx.Insert("BANK.JOURNAL", values("TRANSFER", n)))
	if err = cmp.Or(err, tx.Commit()); err != nil {
		return err
	}

	switch n % 400 {
	case 100:
		_, err = b.db.AddColumn("BANK.ACCOUNTS", orasim.Column{Name: "BRANCH", Type: orasim.Number(9, 0)})
	case 300:
		_, err = b.db.DropColumn("BANK.ACCOUNTS", "BRANCH")
	}
	return err
}

// values takes names and values in turn.
func values(pairs ...any) orasim.Values {
	v := orasim.Values{}
	for i := 0; i < len(pairs); i += 2 {
		v[fmt.Sprint(pairs[i])] = fmt.Sprint(pairs[i+1])
	}
	return v
}
