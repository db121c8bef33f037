package testcontainers

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// Apicurio returns the URL of Apicurio Registry's Confluent API. Tests share
// it, so each needs subjects of its own.
func Apicurio(tb testing.TB) string {
	tb.Helper()
	return need(tb, apicurioServer)
}

var apicurioServer = sync.OnceValues(func() (string, error) {
	classPath, err := jars("Apicurio Registry", "apicurio")
	if err != nil {
		return "", err
	}
	jar := filepath.Join(filepath.Dir(classPath), "quarkus-run.jar")
	return onFreePorts(1, func(ports []int) (string, error) {
		dir, err := os.MkdirTemp("", "redoline-apicurio-")
		if err != nil {
			return "", err
		}
		s := server{name: "Apicurio Registry", dir: dir, signal: "KILL", ready: "Listening on"}
		s.command = slices.Concat([]string{"java"}, quickJVM(dir), []string{
			"-Dquarkus.http.host=127.0.0.1", fmt.Sprint("-Dquarkus.http.port=", ports[0]), "-jar", jar,
		})
		return fmt.Sprintf("http://127.0.0.1:%d/apis/ccompat/v6", ports[0]), s.start()
	})
})
