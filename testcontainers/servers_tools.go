package testcontainers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Python returns the path of an interpreter that has the packages of testdata/tools/requirements.txt.
func Python(tb testing.TB) string {
	tb.Helper()
	dir := need(tb, func() (string, error) { return tool("Python with the tests' packages", "python") })
	return filepath.Join(dir, "bin", "python")
}

// AvroJava returns a class path that holds org.apache.avro:avro, for the java
// on the PATH.
func AvroJava(tb testing.TB) string {
	tb.Helper()
	return need(tb, func() (string, error) { return jars("Apache Avro for Java", "avro") })
}

// Program returns the path of a program that `make tools` has installed, or else of the one on the PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	return need(tb, func() (string, error) {
		if dir, err := tool(name, "conda"); err == nil && exists(filepath.Join(dir, "bin", name)) {
			return filepath.Join(dir, "bin", name), nil
		}
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
		return "", missingError{name, "put it on the PATH, or see docs/testing.md"}
	})
}

func jars(program, name string) (string, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return "", missingError{"Java", "install a JDK (17 or later) and Maven, then run `make tools`"}
	}
	dir, err := tool(program, name)
	return filepath.Join(dir, "*"), err
}

// quickJVM returns the options that favour a quick start on few cores.
func quickJVM(tempDir string) []string {
	return []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + tempDir}
}

// startDir is read before any test can leave the package's folder.
var startDir, errStartDir = os.Getwd()

// checkoutRoot returns the folder that holds go.mod.
func checkoutRoot() (string, error) {
	if errStartDir != nil {
		return "", errStartDir
	}
	root := startDir
	for !exists(filepath.Join(root, "go.mod")) {
		if root == filepath.Dir(root) {
			return "", fmt.Errorf("no go.mod above %s; run the tests inside the checkout", startDir)
		}
		root = filepath.Dir(root)
	}
	return root, nil
}

// tool returns the folder in which `make tools` installed a program.
func tool(program, name string) (string, error) {
	root, err := checkoutRoot()
	if err != nil {
		return "", fmt.Errorf("find %s: %w", program, err)
	}
	dir := filepath.Join(root, ".tools", name)
	if !exists(filepath.Join(dir, "installed")) {
		return "", missingError{program, "run `make tools`"}
	}
	return dir, nil
}

// condaServer returns the folder of a server's programs, by a path that every user can follow.
func condaServer(program, name string) (string, error) {
	dir, err := tool(program, name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(filepath.Join(dir, "env", "bin"))
}

// daemon finds a server that Debian has on root's PATH only.
func daemon(name string) (path string, found bool) {
	if path, err := exec.LookPath(name); err == nil {
		return path, true
	}
	path = filepath.Join("/usr/sbin", name)
	return path, exists(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// PostgresODBC returns the name under which unixODBC knows PostgreSQL's driver.
func PostgresODBC(tb testing.TB) string {
	tb.Helper()
	return need(tb, func() (string, error) {
		const name = "PostgreSQL Unicode"
		if exec.Command("odbcinst", "-q", "-d", "-n", name).Run() != nil {
			return "", missingError{"PostgreSQL's ODBC driver", "run `apt-get install odbc-postgresql`"}
		}
		return name, nil
	})
}

// Debezium returns a class path that holds Kafka Connect and Debezium's PostgreSQL connector.
func Debezium(tb testing.TB) string {
	tb.Helper()
	return need(tb, func() (string, error) { return jars("Debezium", "debezium") })
}
