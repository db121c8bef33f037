package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// printed runs a command that must succeed, and returns its standard output.
func printed(t *testing.T, c *cobra.Command, args ...string) string {
	t.Helper()
	var out strings.Builder
	c.SetOut(&out)
	c.SetErr(io.Discard)
	c.SetArgs(args)
	if err := c.Execute(); err != nil {
		t.Fatalf("%s %s: %v", c.Name(), strings.Join(args, " "), err)
	}
	return out.String()
}

// commandLines returns the arguments that name c and each command under it.
func commandLines(c *cobra.Command) [][]string {
	lines := [][]string{strings.Fields(c.CommandPath())[1:]}
	for _, sub := range c.Commands() {
		lines = append(lines, commandLines(sub)...)
	}
	return lines
}

func TestEveryHelpHasAnExampleOfItsCommand(t *testing.T) {
	for _, line := range commandLines(withBuiltins(rootCommand())) {
		name := strings.Join(append([]string{"redoline"}, line...), " ")
		_, examples, _ := strings.Cut(printed(t, withBuiltins(rootCommand()), append(line, "--help")...), "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\nFlags:\n")
		if !strings.Contains(examples, name) {
			t.Errorf("%s --help has no example that runs it", name)
		}
	}
}

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if script := printed(t, rootCommand(), "completion", shell); !strings.Contains(script, cobra.ShellCompRequestCmd) {
			t.Errorf("the script for %s never asks redoline for completions:\n%s", shell, script)
		}
	}
	for typed, want := range map[string]string{"stat": "status", "bookmark sh": "show", "resume HR.STAFF --fo": "--follow"} {
		offered := printed(t, rootCommand(), append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Fields(typed)...)...)
		if !slices.Contains(strings.Fields(offered), want) {
			t.Errorf("redoline %s is completed by %q, want %s", typed, offered, want)
		}
	}
}
