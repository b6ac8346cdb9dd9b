package load

import (
	"strings"
	"testing"

	"arrayd/internal/formats/regionfile"
)

const (
	forwardChain  = "chain 90 chr1 500 + 100 210 chr2 1000 + 50 155 7\n40\t10\t5\n60\n\n"
	reverseChain  = "chain 8.5 chr1 500 + 0 12 chr3 100 - 10 21\n4 1 0\n0 1 1\n6\n"
	chainFeatures = "score:double chain:int64 chr2:string left2:int64 right2:int64 strand2:string"
	chainRegions  = "chr1 0 4 . 8.5 2 'chr3' 86 90 '-'\nchr1 6 12 . 8.5 2 'chr3' 79 85 '-'\nchr1 100 140 . 90 1 'chr2' 50 90 '+'\nchr1 150 210 . 90 1 'chr2' 95 155 '+'"
)

func TestChainsInAnyPieces(t *testing.T) {
	chains := "##matrix=axtChain 16 91,-114\n" + forwardChain + "# a note\n" + reverseChain
	for file, text := range map[string]string{
		"a.over.chain": chains, "unnamed.txt": chains,
		"tabs": strings.ReplaceAll(chains, " ", "\t"), "windows.chain": "\ufeff" + strings.ReplaceAll(chains, "\n", "\r\n"),
	} {
		sizes := []int{0}
		if strings.HasSuffix(file, ".chain") { // Any other is told by its first piece, which must reach the first header.
			sizes = append(sizes, 1)
		}
		for _, pieceBytes := range sizes {
			inFolder(t, file, text)
			got := mustSend(t, Options{Paths: []string{file}}, pieceBytes)
			checkLines(t, []string{got.features(0), strings.Join(got.lines(0), "\n"), strings.Join(got.warnings, "\n")}, chainFeatures, chainRegions, "")
		}
	}
}

// A line that is left out would move all below it, so --skip-bad must not help.
func TestBadChains(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(forwardChain, from, to, 1) }
	for text, want := range map[string]string{
		changed("60\n", ""):                ":1: the file ends within this chain",
		changed("60\n", "") + reverseChain: ":4: a chain starts, but the one of line 1 has not ended",
		changed("60\n", "59\n"):            ":3: the lengths and gaps do not add up",
		changed("40\t", "400\t"):           ":2: the lengths and gaps do not add up",
		changed("\t5\n", "\n"):             ":2: 2 columns where a chain has",
		changed("\t10", "\t-1"):            ":2: gap -1 is negative",
		changed("500 +", "500 -"):          ":1: the chain runs along the - strand of the old assembly",
		changed("1000 +", "100 +"):         ":1: the chain goes from 50 to 155 on chr2, which has 100 bases",
		changed("1000 +", "1000 ."):        ":1: strand . is not + or -",
		changed("chain 90", "chain x"):     ":1: score x is not a number",
		changed(" chr2 1000", ""):          ":1: 11 columns where a chain's header has 12 or 13",
		forwardChain + "5\n":               ":5: expected a line that starts with chain",
	} {
		inFolder(t, "a.chain", text)
		_, err := send(t, Options{Paths: []string{"a.chain"}, SkipBad: 9}, 0)
		checkError(t, err, want)
	}
	inFolder(t, "a.chain", forwardChain)
	_, err := send(t, Options{Paths: []string{"a.chain"}, Origin: regionfile.OneBased}, 0)
	checkError(t, err, "counts in one way only")
}
