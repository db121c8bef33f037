package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/ops/bookmark"
)

func bookmarkCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "bookmark",
		Short:   "Print a source's or a sink's position, or move one there",
		Example: "  redoline bookmark show sink > before.txt\n  redoline bookmark set - < before.txt",
	}
	asJSON := c.PersistentFlags().Bool("json", false, "print JSON")
	c.AddCommand(&cobra.Command{
		Use:       "show [source|sink]",
		Short:     "Print the position of the source, or of the sink in REDOLINE_SINK, as one token",
		Example:   "  redoline bookmark show\n  redoline bookmark show sink",
		ValidArgs: []string{"source", "sink"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: operateWith(func(ctx context.Context, c *cobra.Command, s *settings, args []string) error {
			b, err := readBookmark(ctx, s, len(args) > 0 && args[0] == "sink")
			if err != nil {
				return err
			}
			token, err := b.Token()
			if err != nil {
				return err
			}
			result := struct {
				Bookmark string `json:"bookmark"`
				SCN      int64  `json:"scn,omitempty"`
			}{token, b.SCN}
			return show(c.OutOrStdout(), *asJSON, result, token+"\n", true)
		}),
	}, &cobra.Command{
		Use:   "set TOKEN|-|latest",
		Short: "Move a stopped source or sink to a bookmark",
		Long: `Move a stopped source or sink to a bookmark, or with - to the one on standard input.

A source rewinds every table to it. With latest it skips to the end of the log
instead, and re-syncs every table: that is the way on when redo has aged out.

A sink's tables are left as they are, and must be as they were at the bookmark.`,
		Example: "  redoline bookmark set latest\n  redoline bookmark set - < before.txt",
		Args:    cobra.ExactArgs(1),
		RunE: operateWith(func(ctx context.Context, c *cobra.Command, s *settings, args []string) error {
			token := args[0]
			if token == "-" {
				text, err := io.ReadAll(io.LimitReader(c.InOrStdin(), bookmark.MaxBytes))
				if err != nil {
					return err
				}
				token = string(text)
			}
			return setBookmark(ctx, c.OutOrStdout(), s, token, *asJSON)
		}),
	})
	return c
}

func readBookmark(ctx context.Context, s *settings, ofSink bool) (bookmark.Bookmark, error) {
	ofSource, err := bookmark.OfSource(ctx, s.pipeline())
	if err != nil || !ofSink {
		return ofSource, err
	}
	target, err := s.target(ctx)
	if err != nil {
		return bookmark.Bookmark{}, err
	}
	defer target.Close()
	return bookmark.OfSink(ctx, ofSource.Stream, target)
}

func setBookmark(ctx context.Context, out io.Writer, s *settings, token string, asJSON bool) error {
	b, err := bookmark.Resolve(ctx, s.pipeline(), token)
	if err != nil {
		return err
	}
	if b.Sink == nil {
		return orderReport{asJSON: asJSON}.order(ctx, s.pipeline(), out, b.Order())
	}
	target, err := s.target(ctx)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := b.Sink.Set(ctx, target, b.Stream); err != nil {
		return err
	}
	text := "The sink named " + s.SinkName + " will go on from the bookmark.\n"
	return show(out, asJSON, map[string]int{"tables": len(b.Sink.Tables)}, text, true)
}
