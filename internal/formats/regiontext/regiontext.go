// Package regiontext is the text in which a client hands regions to one query, without storing them.
//
// Each line is a chromosome, a left and a right, as in BED. Tabs separate them, or spaces in a line that has no tab.
// Blank lines are passed over. Nothing else may be there, so nothing has to be guessed: reading the many forms
// of real files is the job of the package regionfile, on the client.
package regiontext

import (
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// The limits of one text. Two such texts fit in a message of the protocol.
const (
	MaxRegions = 1_000_000
	maxBytes   = 30 << 20
)

// CheckSize fails if a text of so many regions and bytes is past a limit.
func CheckSize(regions, bytes int) error {
	if regions <= MaxRegions && bytes <= maxBytes {
		return nil
	}
	return sqlerr.New(sqlerr.OverLimit, "regions that are not stored are limited to %d, and to %d MiB as text; load them as a dataset", MaxRegions, maxBytes>>20)
}

// Append appends a region's line.
func Append(dst []byte, chromosome string, left, right int64) []byte {
	dst = strconv.AppendInt(append(append(dst, chromosome...), '\t'), left, 10)
	return append(strconv.AppendInt(append(dst, '\t'), right, 10), '\n')
}

// Parse calls take for each region of a text.
func Parse(text string, take func(chromosome string, left, right int64) error) error {
	number, regions := 0, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimRight(line, " \t\r\n"); line == "" {
			continue
		}
		regions++
		if err := CheckSize(regions, len(text)); err != nil {
			return err
		}
		chromosome, left, right, ok := parseLine(line)
		if !ok {
			return sqlerr.New(sqlerr.BadArgument, "line %d is %.60q; expected a chromosome, a left and a right, with 0 <= left <= right", number, line)
		}
		if err := take(chromosome, left, right); err != nil {
			return err
		}
	}
	return nil
}

func parseLine(line string) (chromosome string, left, right int64, ok bool) {
	if !strings.Contains(line, "\t") {
		line = strings.Join(strings.Fields(line), "\t")
	}
	chromosome, ends, _ := strings.Cut(line, "\t")
	leftText, rightText, _ := strings.Cut(ends, "\t")
	left, leftErr := strconv.ParseInt(leftText, 10, 64)
	right, rightErr := strconv.ParseInt(rightText, 10, 64)
	return chromosome, left, right, chromosome != "" && leftErr == nil && rightErr == nil && 0 <= left && left <= right && right <= array.MaxCoordinate
}
