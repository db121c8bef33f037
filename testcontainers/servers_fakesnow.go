package testcontainers

import (
	"os"
	"strconv"
	"testing"
)

// Fakesnow returns the http:// URL of an empty imitation of Snowflake on DuckDB, which lets anyone in.
func Fakesnow(tb testing.TB) string {
	tb.Helper()
	python := Python(tb)
	return need(tb, func() (string, error) {
		return onFreePorts(1, func(ports []int) (string, error) {
			dir, err := os.MkdirTemp("", "redoline-fakesnow-")
			if err != nil {
				return "", err
			}
			port := strconv.Itoa(ports[0])
			s := server{name: "fakesnow", dir: dir, signal: "KILL", ready: "Uvicorn running"}
			s.command = []string{
				"env", "SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true",
				python, "-m", "uvicorn", "--host", "127.0.0.1", "--port", port, "fakesnow.server:app",
			}
			return "http://127.0.0.1:" + port, s.start()
		})
	})
}
