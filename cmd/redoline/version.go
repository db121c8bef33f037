package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the linker in builds that may lack Git's history: images and releases.
var version string

// A build tells one binary from another.
type build struct {
	Version string `json:"version"`
	// Commit and CommitTime are empty in a build from outside a clone.
	Commit     string `json:"commit"`
	CommitTime string `json:"commit_time"`
	// Modified is set if the clone had uncommitted changes.
	Modified bool     `json:"modified"`
	Go       string   `json:"go"`
	Platform string   `json:"platform"`
	Tags     []string `json:"tags"`
}

func thisBuild() build {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(version, cmp.Or(info, &debug.BuildInfo{}))
}

func describeBuild(linked string, info *debug.BuildInfo) build {
	set := map[string]string{}
	for _, s := range info.Settings {
		set[s.Key] = s.Value
	}
	return build{
		Version:    cmp.Or(linked, info.Main.Version, "(devel)"),
		Commit:     set["vcs.revision"],
		CommitTime: set["vcs.time"],
		Modified:   set["vcs.modified"] == "true",
		Go:         runtime.Version(),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Tags:       strings.FieldsFunc(set["-tags"], func(r rune) bool { return r == ',' }),
	}
}

func (b build) String() string {
	parts := []string{"redoline " + b.Version}
	if b.Commit != "" {
		parts = append(parts, fmt.Sprintf("commit %.12s of %s", b.Commit, b.CommitTime))
	}
	if b.Modified {
		parts = append(parts, "modified")
	}
	if len(b.Tags) > 0 {
		parts = append(parts, "with "+strings.Join(b.Tags, " and "))
	}
	return strings.Join(append(parts, b.Go+" "+b.Platform), ", ")
}

func versionCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "version",
		Short:   "Show this binary's version, commit and build tags",
		Example: "  redoline version --json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			b := thisBuild()
			if asJSON {
				return json.NewEncoder(c.OutOrStdout()).Encode(b)
			}
			_, err := fmt.Fprintln(c.OutOrStdout(), b)
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
