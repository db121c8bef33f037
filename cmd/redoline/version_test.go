package main

import (
	"encoding/json"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestAVersionTellsHowTheBinaryWasBuilt(t *testing.T) {
	const clone = "vcs.revision=0123456789abcdef vcs.time=2026-01-02T03:04:05Z"
	tests := []struct{ name, linked, module, settings, want string }{
		{"at a tag", "", "v1.2.0", clone + " vcs.modified=false", "redoline v1.2.0, commit 0123456789ab of 2026-01-02T03:04:05Z"},
		{"edited", "", "v1.2.0+dirty", clone + " vcs.modified=true",
			"redoline v1.2.0+dirty, commit 0123456789ab of 2026-01-02T03:04:05Z, modified"},
		{"an image", "v1.3.0", "(devel)", "-tags=xstream,live", "redoline v1.3.0, with xstream and live"},
		{"nothing known", "", "", "", "redoline (devel)"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			info := &debug.BuildInfo{Main: debug.Module{Version: tt.module}}
			for setting := range strings.FieldsSeq(tt.settings) {
				key, value, _ := strings.Cut(setting, "=")
				info.Settings = append(info.Settings, debug.BuildSetting{Key: key, Value: value})
			}
			want := tt.want + ", " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH
			if got := describeBuild(tt.linked, info).String(); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestVersionAsJSONHasEveryField(t *testing.T) {
	out := printed(t, versionCommand(), "--json")
	var got map[string]any
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	for field := range strings.FieldsSeq("version commit commit_time modified go platform tags") {
		if got[field] == nil {
			t.Errorf("%s is missing or null in %s", field, out)
		}
	}
}
