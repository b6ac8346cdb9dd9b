package sqlerr

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a hint that names the candidate nearest to a misspelt name,
// or "" if none is near.
func Suggest(name string, candidates []string) string {
	const longestName = 256 // the distance takes quadratic time
	if len(name) > longestName {
		return ""
	}
	nearest, least := "", 2+len(name)/4
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least && distance < len(name) {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return "Did you mean " + nearest + "?"
}
