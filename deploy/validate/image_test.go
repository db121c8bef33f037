package validate

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTheBuildContextHasAllThatTheBinaryNeeds(t *testing.T) {
	const files = `{{if and .Module .Module.Main}}{{$p := .ImportPath}}` +
		`{{range .GoFiles}}{{$p}}/{{.}} {{end}}{{range .EmbedFiles}}{{$p}}/{{.}} {{end}}{{end}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-buildvcs=false", "-deps", "-tags", "xstream db2",
		"-f", files, "./cmd/redoline")
	out, err := list.Output()
	check(t, err)
	patterns := strings.Split(read(t, ".dockerignore"), "\n")
	for file := range strings.FieldsSeq(string(out)) {
		parts := strings.Split(strings.TrimPrefix(file, "github.com/redoline/redoline/"), "/")
		ignored := func(part string) bool { return slices.Contains(patterns, "**/"+part) }
		if !slices.Contains(patterns, "!"+parts[0]) || slices.ContainsFunc(parts, ignored) {
			t.Errorf(".dockerignore leaves out %s", file)
		}
	}
}

func TestTheImagesAreBuiltByTheModulesGo(t *testing.T) {
	release := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, "go.mod"))[1]
	if !strings.Contains(read(t, "Dockerfile"), " golang:"+release+"-") {
		t.Errorf("the Dockerfile does not build with Go %s", release)
	}
}

func TestEachImageRunsAsTheChartsUser(t *testing.T) {
	var values struct {
		Defaults struct {
			Pod map[string]any `yaml:"podSecurityContext"`
		}
	}
	check(t, yaml.Unmarshal([]byte(read(t, chart+"/values.yaml")), &values))
	const user = 10001
	if got := values.Defaults.Pod["runAsUser"]; got != user {
		t.Errorf("the chart runs as %v, want %d", got, user)
	}
	var images []string
	for stage := range strings.SplitSeq(read(t, "Dockerfile"), "\nFROM ") {
		if from, _, _ := strings.Cut(stage, "\n"); strings.Contains(stage, "\nENTRYPOINT ") {
			images = append(images, from[strings.LastIndex(from, " ")+1:])
			if !strings.Contains(stage, "\nUSER 10001:") {
				t.Errorf("%s does not run as %d", from, user)
			}
		}
	}
	if want := []string{"clients", "static"}; !slices.Equal(images, want) {
		t.Errorf("the images are %v, want %v, as the last is the default", images, want)
	}
}

func TestGoReleaserAcceptsItsConfiguration(t *testing.T) {
	_, err := tool(t, "goreleaser", "check")
	check(t, err)
	var config struct{ Archives []struct{ Files []string } }
	check(t, yaml.Unmarshal([]byte(read(t, ".goreleaser.yaml")), &config))
	for _, pattern := range config.Archives[0].Files {
		if found, _ := filepath.Glob(pattern); found == nil {
			t.Errorf("the archives are to hold %s, which does not exist", pattern)
		}
	}
}
