package host

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"arrayd/internal/sqlerr"
)

// followerMark names an empty file in a directory that was last served with --follow. Such a directory is often on a small or
// distant machine. If the flag were forgotten it would take over whenever the primary restarts, and the primary would come back as its standby.
const followerMark = "FOLLOWER"

// isMarked passes over any fault of the directory, which is told when that is opened.
func isMarked(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, followerMark))
	return err == nil
}

// checkRole refuses a follower's directory unless the configuration says what it is to be.
func checkRole(config Config) error {
	if !isMarked(config.Data) || config.Follow || config.Standby {
		return nil
	}
	return sqlerr.New(sqlerr.NotInState, "%s is a follower's directory, and could become the primary if it were opened without --follow", config.Data).
		WithHint("Serve it with --follow, or with --standby to let it take over from now on.")
}

// recordRole sets or removes the mark of a directory that is open.
func recordRole(config Config) error {
	path := filepath.Join(config.Data, followerMark)
	switch marked := isMarked(config.Data); {
	case config.Follow && !marked:
		return renameio.WriteFile(path, nil, 0o600)
	case config.Standby && marked:
		return os.Remove(path)
	}
	return nil
}
