package main

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"arrayd/internal/storage/backup"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/remote"
	"arrayd/internal/storage/store"
)

func init() { register(newRebuildCommand) }

func newRebuildCommand() *cobra.Command {
	var data, url, at string
	cmd := &cobra.Command{
		Use:   "rebuild --data DIR --bucket URL",
		Short: "Make a data directory again from its bucket",
		Long: `Makes DIR the database that the bucket has, for when the data directory is lost.

After --durable bucket, that is every acknowledged commit. Otherwise it is the bucket's checkpoint:
every later commit is lost, the old directory will not open again, and a server that still runs
on it stops taking writes.

With --at, which needs --durable bucket, DIR is a copy of the database as it was then, with all its
blocks. It has no bucket, and the database in the bucket goes on unchanged.`,
		Example: `  arrayd rebuild --data db --bucket s3://arrays/lab
  arrayd serve --data db
  arrayd rebuild --data before --bucket s3://arrays/lab --at 2027-01-02T09:30:00Z`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if data == "" || url == "" {
				return usageErrorf("rebuild needs --data DIR and --bucket URL")
			}
			if err := bucket.CheckURL(url, data); err != nil {
				return usageError{err}
			}
			until, err := parseMoment(at)
			if err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			taken, err := backup.Rebuild(cmd.Context(), data, store.Options{Bucket: url, Logger: log, Log: remote.LogOptions{Until: until}})
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Rebuilt %s as of %s.\n", data, taken.Format(time.RFC3339))
			return nil
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "make the database in `DIR`, which must be missing or empty")
	cmd.Flags().StringVar(&url, "bucket", "", "read the bucket at `URL`")
	cmd.Flags().StringVar(&at, "at", "", "make a copy as of `TIME`, such as 2027-01-02T09:30:00Z, or as of so long ago, such as 15m")
	return cmd
}

// parseMoment reads --at, and returns the zero time if it is not given. A time must have its zone, since the
// user's, this machine's and the server's may all differ.
func parseMoment(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	// The first is how arrayd's log gives a time, and the last how psql shows a timestamptz.
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07"} {
		moment, err := time.Parse(layout, text)
		switch {
		case err != nil || moment.IsZero():
		case moment.After(time.Now()):
			return moment, usageErrorf("--at is %s, which has not yet come", text)
		default:
			return moment, nil
		}
	}
	return time.Time{}, usageErrorf("--at is %q; expected a time with its zone, such as 2027-01-02T09:30:00Z, or how long ago, such as 15m", text)
}
