// Package wait has the pause of a loop that polls or retries, which must not outlast the loop's context.
package wait

import (
	"context"
	"time"
)

// For pauses until the time has passed or ctx has ended, and reports whether the time passed.
func For(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
