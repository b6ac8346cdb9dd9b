package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/console"
	"arrayd/internal/notice"
)

// consoleLoadFlags are the flags that a client of the console may give. None of them names a path or a server.
var consoleLoadFlags = slices.Concat(arrayFlags, signalFlagNames,
	[]string{"append", "update", "replace", "format", "columns", "one-based", "zero-based", "chr-style", "skip-bad"})

// loadForConsole runs arrayd load on uploaded files, so that the console has the command's options, rules and messages.
func loadForConsole(ctx context.Context, job console.LoadJob) (string, error) {
	var f loadFlags
	var summary strings.Builder
	cmd := f.command()
	cmd.SetContext(ctx)
	cmd.SetIn(strings.NewReader(""))
	cmd.SetErr(&summary)
	f.site = consoleSite{ctx, job}
	for name, values := range job.Flags {
		if !slices.Contains(consoleLoadFlags, name) {
			return "", fmt.Errorf("a load has no option %q; it has %s", name, strings.Join(slices.Sorted(slices.Values(consoleLoadFlags)), ", "))
		}
		for _, value := range values {
			if err := cmd.Flags().Set(name, value); err != nil {
				return "", err
			}
		}
	}
	if job.Sheet != "" {
		if err := cmd.Flags().Set("meta", job.Sheet); err != nil {
			return "", err
		}
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return "", err
	}
	err := f.load(cmd, append([]string{job.Name}, job.Paths...))
	return strings.TrimSpace(summary.String()), err
}

type consoleSite struct {
	ctx context.Context
	job console.LoadJob
}

func (s consoleSite) notices() *notice.Log                { return s.job.Notices }
func (s consoleSite) progress(total int64) io.WriteCloser { return s.job.Progress(total) }

func (s consoleSite) withConnection(work func(context.Context, *connect.Conn) error) error {
	return work(s.ctx, s.job.Conn)
}
