package logminer

import (
	"strings"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/source/internal/spill"
)

// The driver decodes each row of a long statement by itself. In a multibyte
// character set other than UTF-8, it leaves a row that ends inside a character
// as bytes, and misreads the start of the next. That spoils one value.

// spoilt marks that value, since no text can hold it.
const spoilt = "\xff"

// mend decodes the rows of a statement that the driver could not.
func (db *database) mend(r *record) {
	if r.torn == "" || db.MiningCharset == "" || db.MiningCharset == "UTF8" { // UTF-8 comes as it is, and joins up
		r.torn = ""
		return
	}
	var sql strings.Builder
	var done int64
	for f := spill.Fields(r.torn); f != ""; {
		from, to := f.Number(), f.Number()
		text := r.sql[from:to]
		for cut := 1; cut <= min(3, len(text)); cut++ {
			if whole, err := orabytes.Text([]byte(text[:len(text)-cut]), db.MiningCharset); err == nil {
				text = whole
				break
			}
		}
		sql.WriteString(r.sql[done:from] + text + spoilt)
		done = to
	}
	r.sql = sql.String() + r.sql[done:]
}
