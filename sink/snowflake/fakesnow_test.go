package snowflake

import (
	"bytes"
	"errors"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"

	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
	"github.com/redoline/redoline/testcontainers"
)

// TestOnFakesnow has the statements read by someone else's idea of Snowflake's dialect.
func TestOnFakesnow(t *testing.T) {
	t.Parallel()
	s := newScene(t, snowflaketest.AddressOf(t, withoutTransactions(t, testcontainers.Fakesnow(t))))
	must(t, errors.Join(s.write("+1,1.5,a", "+2,2,b", "+3,3,c"), s.Flush(t.Context(), true)))
	must(t, errors.Join(s.write("=1,4,?", "-2,?,?", "=1,?,d", "+4,5,e"), s.Flush(t.Context(), true)))
	s.want(everyRow, "1,4.00,d", "3,3.00,c", "4,5.00,e")
	must(t, s.alter("alter table t modify v number"))
	s.want(everyRow, "1,4,d", "3,3,c", "4,5,e")
}

var transactionControl = regexp.MustCompile(`"sqlText":"(BEGIN|COMMIT|ROLLBACK)"`)

// withoutTransactions is a relay for fakesnow, whose own bookkeeping fails at a MERGE within one.
// It also takes out the empty collation of a column, which DuckDB lacks.
func withoutTransactions(t *testing.T, endpoint string) string {
	to, err := url.Parse(endpoint)
	must(t, err)
	relay := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body)
		body = transactionControl.ReplaceAll(body, []byte(`"sqlText":"SELECT 1"`))
		body = bytes.ReplaceAll(body, []byte(" COLLATE ''"), nil)
		body = bytes.ReplaceAll(body, []byte("CURRENT_SESSION()"), []byte("1")) // which it lacks
		r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		r.SetURL(to)
	}})
	t.Cleanup(relay.Close)
	return relay.URL
}
