package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	env "github.com/redoline/redoline/internal/settings"
)

const repository = "../.."

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var settingRow = regexp.MustCompile("(?m)^\\| `(REDOLINE_\\w+)` \\|([^|]*)\\|")

func TestTheManualHasEverySettingAndItsDefault(t *testing.T) {
	documented := map[string]string{}
	for _, row := range settingRow.FindAllStringSubmatch(readPage(t, repository+"/docs/settings.md"), -1) {
		documented[row[1]] = strings.Trim(row[2], " `")
	}
	check := func(name, want string) {
		if got, ok := documented[name]; !ok {
			t.Errorf("docs/settings.md has no row for %s", name)
		} else if got != want {
			t.Errorf("docs/settings.md gives %s the default %q, want %q", name, got, want)
		}
		delete(documented, name)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings]()) {
		if name := field.Tag.Get("env"); name != "" {
			check(env.Prefix+name, field.Tag.Get("envDefault"))
			if field.Tag.Get("secret") != "" {
				check(env.Prefix+name+"_FILE", "")
			}
		}
	}
	for name := range documented {
		t.Errorf("docs/settings.md has a row for %s, which is no setting", name)
	}
}

var (
	fencedCode = regexp.MustCompile("(?s)```.*?```")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	unanchored = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, path string) string {
	return fencedCode.ReplaceAllString(readPage(t, path), "")
}

// anchors returns those that GitHub gives to a page's headings.
func anchors(page string) (all []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(unanchored.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	links := 0
	err := filepath.WalkDir(repository, func(page string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && page != repository && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case filepath.Ext(page) != ".md":
			return nil
		}
		for _, m := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(m[1], "://") {
				continue
			}
			links++
			file, anchor, _ := strings.Cut(m[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, file)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, m[1])
			}
		}
		return nil
	})
	if err != nil || links == 0 {
		t.Fatalf("checked %d links: %v", links, err)
	}
}
