package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/ops/demo"
)

func demoCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "demo",
		Short: "Replicate a simulated shop into SQLite while its tables change",
		Long: `Replicate a simulated shop into SQLite while its tables change, and compare the
two at the end. It needs no server, and keeps its files in a new folder under
REDOLINE_DATA_DIR. Other settings do not apply.

With --serve it keeps running, with the status page on 127.0.0.1, where one
paused change waits for your decision.`,
		Example: "  redoline demo\n  redoline demo --serve",
		Args:    cobra.NoArgs,
	}
	serve := c.Flags().Bool("serve", false, "keep running, and serve the status page")
	port := c.Flags().Uint16("port", 0, "the page's port, with --serve (default any that is free)")
	c.RunE = withSettings(func(c *cobra.Command, s *settings, _ []string) error {
		if !*serve && *port != 0 {
			return usage.Errorf("--port needs --serve")
		}
		if !*serve {
			return demo.Run(c.Context(), s.DataDir, c.OutOrStdout())
		}
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
		if err != nil {
			return fmt.Errorf("serve the status page: %w; choose another --port", err)
		}
		defer listener.Close()
		return demo.Serve(c.Context(), s.DataDir, c.OutOrStdout(), listener)
	})
	return c
}
