package monitor

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestProfilesNeedTheToken(t *testing.T) {
	const gzipped = "\x1f\x8b"
	for path, content := range map[string]string{
		"/debug/pprof/":                   "goroutine",
		"/debug/pprof/goroutine?debug=1":  "TestProfilesNeedTheToken",
		"/debug/pprof/heap":               gzipped,
		"/debug/pprof/profile?seconds=1":  gzipped,
		"/debug/pprof/trace?seconds=0.01": "trace",
	} {
		for _, tt := range []struct {
			name, token, header string
			code                int
			want                string
		}{
			{"no token is set", "", "Bearer ", 403, "profiles are off; set REDOLINE_HTTP_TOKEN"},
			{"none is given", token, "", 401, "not the token"},
			{"another is given", token, "Bearer " + token + "0", 401, "not the token"},
			{"it is given", token, "Bearer " + token, 200, content},
		} {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
			r.Header.Set("Authorization", tt.header)
			troubledServer(tt.token).routes().ServeHTTP(w, r)
			if w.Code != tt.code || !strings.Contains(w.Body.String(), tt.want) {
				t.Errorf("%s, when %s: got %d %.80q, want %d with %q", path, tt.name, w.Code, w.Body, tt.code, tt.want)
			}
		}
	}
}
