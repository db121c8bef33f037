package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/ops/status"
)

// completionLimit is how long a press of Tab waits for Kafka.
const completionLimit = 5 * time.Second

func exists(t status.Table) bool { return t.ID != 0 && t.State != status.Dropped }

// completeTables offers the names of the pipeline's tables that fit, or none if it cannot be read.
func completeTables(fits func(status.Table) bool) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(c.Context(), completionLimit)
		defer cancel()
		c.SetContext(ctx)
		err := operate(func(ctx context.Context, p status.Pipeline, _ io.Writer, _ []string) error {
			status, err := p.Status(ctx)
			if err != nil {
				return err
			}
			for _, t := range status.Tables {
				name := t.Name.String()
				matches := strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed))
				if matches && fits(t) && isPlain(name) && !slices.Contains(args, name) {
					names = append(names, name)
				}
			}
			return nil
		})(c, args)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// isPlain keeps from the shell's completion script any name that it might expand.
func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._#", r)
	})
}

// completeTable is completeTables for a command that takes one.
func completeTable(fits func(status.Table) bool) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeTables(fits)(c, args, typed)
	}
}
