package upgrade

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/redoline/redoline/testcontainers"
)

// A release's example uses the Go names that later ones promise to keep.
func TestAReleasesConsumerStillCompiles(t *testing.T) {
	t.Parallel()
	for _, r := range releases {
		example := filepath.Join(testcontainers.SourceAt(t, r.commit), "event", "example", "main.go")
		// Go takes a file's imports from the module that it runs in, which is the present one.
		if out, err := exec.Command("go", "vet", example).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", example, err, out)
		}
	}
}
