package fault

import (
	"fmt"
	"strings"
)

// DidYouMean returns text to append to a message about an unknown name, such as
// ". Did you mean 'city'?", or "" when no candidate is near enough. It ignores case.
func DidYouMean(name string, candidates []string) string {
	wanted := []rune(strings.ToLower(name))
	best, limit := "", min(3, (len(wanted)+1)/3)
	for _, candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if max(len(other)-len(wanted), len(wanted)-len(other)) > limit {
			continue
		}
		if d := editDistance(wanted, other); d > 0 && d <= limit {
			best, limit = candidate, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(". Did you mean '%s'?", best)
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		current[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			current[j+1] = min(change, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
