package expr

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"arrayd/afl/internal/algorithms/pattern"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

func init() {
	register(function{
		name:      "strlen",
		overloads: []overload{{params: takes(array.String), result: array.Int32, body: byteLengths}},
		help:      "The length of a string in bytes.",
		example:   "strlen('GATTACA')", result: "7",
	}, function{
		name:      "strchar",
		overloads: []overload{{params: takes(array.String), result: array.Char, body: map1(firstByte)}},
		help:      "The first byte of a string.",
		example:   "strchar('GATTACA')", result: "'G'",
	}, function{
		name:      "substr",
		overloads: []overload{{params: takes(array.String, array.Int64, array.Int64), result: array.String, traits: fallible, body: substrings}},
		help:      "Part of a string, given its start, counted from 0, and its length in bytes. It ends early if the string does.",
		example:   "substr('GATTACA', 1, 3)", result: "'ATT'",
	}, function{
		name:      "regex",
		overloads: []overload{{params: takes(array.String, array.String), result: array.Bool, traits: fallible, prepare: prepareRegex}},
		help:      "Whether a whole string matches a regular expression: Perl's syntax, without look-around and back-references. A dot matches a line break too.",
		example:   `regex('chr12', 'chr\d+')`, result: "true",
	}, function{
		name:      "format",
		overloads: []overload{{params: takes(array.Double, array.String), result: array.String, traits: fallible, prepare: prepareFormat}},
		help:      "A number as text, through a C format with one %f, %e or %g.",
		example:   "format(3.14159, '%.2f')", result: "'3.14'",
	}, function{
		name: "hash_1",
		overloads: []overload{{params: takes(array.String), result: array.Int64, traits: fallible, body: map1(func(s string) int64 {
			first, _ := array.Hash(s)
			return first
		})}},
		help:    "The first coordinate of a metadata name or value: nid_1 or vid_1.",
		example: "hash_1('')", result: "2571771177542097940",
	}, function{
		name: "hash_2",
		overloads: []overload{{params: takes(array.String), result: array.Int64, traits: fallible, body: map1(func(s string) int64 {
			_, second := array.Hash(s)
			return second
		})}},
		help:    "The second coordinate of a metadata name or value: nid_2 or vid_2.",
		example: "hash_2('')", result: "1944416806545373476",
	})
}

func firstByte(s string) int64 {
	if s == "" {
		return 0
	}
	return int64(s[0])
}

func substrings(out *chunk.Vector, args []*chunk.Vector) error {
	texts, starts, lengths := args[0].Texts, args[1].Ints, args[2].Ints
	textMask, startMask, lengthMask := indexMask(args[0]), indexMask(args[1]), indexMask(args[2])
	for i := range out.Texts {
		text, start, length := texts[i&textMask], starts[i&startMask], lengths[i&lengthMask]
		if start < 0 || start > int64(len(text)) {
			if out.IsNull(i) {
				continue
			}
			return errBadArgument("substr: the start, %d, is outside %s, which has %d bytes", start, pgtext.Excerpt(text), len(text))
		}
		text = text[start:]
		if 0 <= length && length < int64(len(text)) {
			text = text[:length]
		}
		out.Texts[i] = text
	}
	return nil
}

// compiledOnce remembers the pattern that was compiled last, which is usually the only one.
// Compiling waits for the first cell, since a bad pattern may lie in a branch that never runs.
func compiledOnce[T any](compile func(source string) (T, error)) func(source string) (T, error) {
	const longestPattern = 64 << 10
	type entry struct {
		source   string
		compiled T
	}
	var last atomic.Pointer[entry]
	return func(source string) (compiled T, err error) {
		if known := last.Load(); known != nil && known.source == source {
			return known.compiled, nil
		}
		if len(source) > longestPattern {
			return compiled, sqlerr.New(sqlerr.OverLimit, "the pattern is %d bytes long; the limit is %d", len(source), longestPattern)
		}
		if compiled, err = compile(source); err == nil {
			last.Store(&entry{source, compiled})
		}
		return compiled, err
	}
}

func prepareRegex(binder, []*Expr) (body, error) {
	compile := compiledOnce(compileRegex)
	return matching(func(args []*chunk.Vector, i int) (*pattern.Pattern, error) { return compile(args[1].Text(i)) }), nil
}

// matching makes a body that tests the first argument against the pattern that the others make.
func matching(patternAt func(args []*chunk.Vector, i int) (*pattern.Pattern, error)) body {
	cellByCell := try(func(args []*chunk.Vector, i int) (int64, error) {
		compiled, err := patternAt(args, i)
		if err != nil {
			return 0, err
		}
		return truth(compiled.Matches(args[0].Text(i))), nil
	})
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		// A bad pattern is an error only for a cell that is not null.
		if slices.ContainsFunc(args[1:], func(arg *chunk.Vector) bool { return !arg.Const }) || len(out.Nulls) > 0 && !slices.Contains(out.Nulls, 0) {
			return cellByCell(out, args)
		}
		compiled, err := patternAt(args, 0)
		if err == nil {
			compiled.MatchAll(out.Ints, args[0].Texts[:len(out.Ints)])
		}
		return err
	}
}

func compileRegex(expression string) (*pattern.Pattern, error) {
	compiled, err := pattern.Compile(expression)
	if err != nil {
		return nil, errBadArgument("regex: %.200w", err)
	}
	return compiled, nil
}

// realFormat is a C format for one double, taken apart.
type realFormat struct {
	before, after string
	// finite and other are Go's formats for a number, and for inf or nan as a string.
	finite, other string
}

var cFormat = lazyregexp.New(`\A((?:[^%]|%%)*)(?:%([-+ #0]*)(\d{0,3})(\.\d{0,3})?l?([eEfFgG])((?:[^%]|%%)*))?\z`)

func compileFormat(format string) (realFormat, error) {
	parts := cFormat().FindStringSubmatch(format)
	if parts == nil {
		return realFormat{}, errBadArgument("format: expected one %%f, %%e or %%g, such as %%8.2f; got %s", pgtext.Excerpt(format))
	}
	f := realFormat{before: strings.ReplaceAll(parts[1], "%%", "%"), after: strings.ReplaceAll(parts[6], "%%", "%")}
	flags, width, precision, verb := parts[2], parts[3], parts[4], parts[5]
	if precision == "" {
		precision = ".6"
	}
	if verb != "" {
		f.finite, f.other = "%"+flags+width+precision+verb, "%"+strings.ReplaceAll(flags, "0", "")+width+"s"
	}
	return f, nil
}

func prepareFormat(binder, []*Expr) (body, error) {
	compile := compiledOnce(compileFormat)
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		format, err := compile(args[1].Text(i))
		dst = append(dst, format.before...)
		switch f := args[0].Float(i); {
		case format.finite == "":
		case !isFinite(f):
			dst = fmt.Appendf(dst, format.other, appendReal(nil, f, 1))
		default:
			dst = fmt.Appendf(dst, format.finite, f)
		}
		return append(dst, format.after...), err
	}), nil
}
