package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// compareChromosomes does for operands that are bound already what [bindBeside] does for one:
// it checks that each of the others names its chromosomes by a's labels, and has their spellings watched.
func compareChromosomes(c *bind.Call, a *operand, others ...*operand) error {
	for _, other := range others {
		if a.labels == nil || other.labels == nil {
			continue
		}
		if ours, theirs := a.column(region.Chr).Labels, other.column(region.Chr).Labels; ours != theirs {
			return c.Errorf(c.Syntax, sqlerr.TypeMismatch, "%s names its chromosomes by %s, but %s by %s", a.text, ours, other.text, theirs)
		}
		earlier := a.saw
		watchNames(a, other, c.Notices.Doubt)
		if latest := a.saw; earlier != nil {
			a.saw = func(chr int64) {
				earlier(chr)
				latest(chr)
			}
		}
	}
	return nil
}
