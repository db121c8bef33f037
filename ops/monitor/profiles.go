package monitor

import (
	"net/http"
	"net/http/pprof"
)

// profiles serves Go's profiles of this process.
func profiles() http.HandlerFunc {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux.ServeHTTP
}
