package expr

import (
	"regexp"
	regexpsyntax "regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"arrayd/afl/internal/algorithms/pattern"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

func init() {
	const text, integer = array.String, array.Int64
	register(function{
		name:      "regexp_like",
		overloads: withOptional(1, overload{params: takes(text, text, text), result: array.Bool, traits: fallible, prepare: prepareRegexpLike}),
		help: "Whether some part of a string matches a regular expression, as PostgreSQL writes them but without look-around and back-references. " +
			"The flag 'i' ignores case, and 'n' makes ^, $ and the dot heed line breaks.",
		example: "regexp_like('H3K27ac', 'k27', 'i')", result: "true",
	}, function{
		name:      "regexp_replace",
		overloads: withOptional(1, overload{params: takes(text, text, text, text), result: text, traits: fallible, prepare: prepareRegexpReplace}),
		help:      `A string with the first match replaced, or with the flag 'g' every match. In the replacement, \1 to \9 are groups and \& is the match.`,
		example:   "regexp_replace('chr12', '^chr', '')", result: "'12'",
	}, function{
		name: "regexp_substr",
		overloads: withOptional(4, overload{
			params: takes(text, text, integer, integer, text, integer), result: text, traits: fallible | nullable, prepare: prepareRegexpSubstr,
		}),
		help:    "The first match in a string, or null. It may be given the character to start at, which match to take, flags, and the number of a group.",
		example: "regexp_substr('rep12_b', '[0-9]+')", result: "'12'",
	})
}

// postgresRegexp is one of PostgreSQL's regular expressions with its flags.
type postgresRegexp struct {
	*regexp.Regexp
	// anywhere matches the whole of each text in which there is a match.
	anywhere *pattern.Pattern
	global   bool
}

// regexpEscapes gives Go's spelling of the escapes that PostgreSQL spells otherwise.
var regexpEscapes = strings.NewReplacer(`\\`, `\\`, `\y`, `\b`, `\Y`, `\B`, `\b`, `\x08`, `\B`, `\\`, `\Z`, `\z`)

func compilePostgresRegexp(source, flags string) (compiled postgresRegexp, err error) {
	expression, letterCase, lines := regexpEscapes.Replace(source), "", "s"
	for _, flag := range flags {
		switch flag {
		case 'g':
			compiled.global = true
		case 'i':
			letterCase = "i"
		case 'c':
			letterCase = ""
		case 'n', 'm':
			lines = "m-s"
		case 's':
			lines = "s"
		case 'q':
			expression = regexp.QuoteMeta(source)
		default:
			return compiled, errBadArgument("%q is not a flag of a regular expression; expected some of g, i, c, n, m, s and q", flag)
		}
	}
	// It is parsed alone first, so that a)|(b cannot break out of the group.
	tree, err := regexpsyntax.Parse(expression, regexpsyntax.Perl)
	expression = "(?" + letterCase + lines + ":" + expression + ")"
	if err == nil {
		compiled.Regexp, err = regexp.Compile(expression)
	}
	if err == nil {
		compiled.anywhere, err = pattern.Compile(".*" + expression + ".*")
	}
	if err != nil {
		return compiled, sqlerr.New(sqlerr.BadRegexp, "%s is not a regular expression that arrayd can match: %.200w", pgtext.Excerpt(source), err)
	}
	if !isLazy(tree) {
		compiled.Longest()
	}
	return compiled, nil
}

// isLazy reports whether a regular expression has a quantifier that prefers the shortest match.
func isLazy(tree *regexpsyntax.Regexp) bool {
	return tree.Flags&regexpsyntax.NonGreedy != 0 || slices.ContainsFunc(tree.Sub, isLazy)
}

// regexpIn returns what compiles the second argument of a call, with the flags in another that may be left out.
func regexpIn(flagsArg int) func(args []*chunk.Vector, i int) (postgresRegexp, error) {
	compilerFor := compiledOnce(func(flags string) (func(string) (postgresRegexp, error), error) {
		return compiledOnce(func(source string) (postgresRegexp, error) { return compilePostgresRegexp(source, flags) }), nil
	})
	return func(args []*chunk.Vector, i int) (postgresRegexp, error) {
		compile, err := compilerFor(textOr(args, flagsArg, i, ""))
		if err != nil {
			return postgresRegexp{}, err
		}
		return compile(args[1].Text(i))
	}
}

func errGlobalFlag() error { return errBadArgument("only regexp_replace takes the flag g") }

func prepareRegexpLike(binder, []*Expr) (body, error) {
	compile := regexpIn(2)
	return matching(func(args []*chunk.Vector, i int) (*pattern.Pattern, error) {
		compiled, err := compile(args, i)
		if compiled.global {
			return nil, errGlobalFlag()
		}
		return compiled.anywhere, err
	}), nil
}

func prepareRegexpReplace(binder, []*Expr) (body, error) {
	compile := regexpIn(3)
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		compiled, err := compile(args, i)
		if err != nil {
			return nil, err
		}
		text, most, copied, start := args[0].Text(i), 1, 0, len(dst)
		if compiled.global {
			most = -1
		}
		for _, groups := range compiled.FindAllStringSubmatchIndex(text, most) {
			dst, copied = append(dst, text[copied:groups[0]]...), groups[1]
			if dst = appendReplacement(dst, args[2].Text(i), text, groups); len(dst)-start > MaxString {
				return nil, errStringTooLong()
			}
		}
		return append(dst, text[copied:]...), nil
	}), nil
}

// appendReplacement appends what replaces a match in text. It stops early once that is longer than any string may be.
func appendReplacement(dst []byte, replacement, text string, groups []int) []byte {
	for start := len(dst); len(dst)-start <= MaxString; {
		plain, escaped, found := strings.Cut(replacement, `\`)
		dst = append(dst, plain...)
		if !found {
			break
		}
		group := strings.Index("&123456789", escaped[:min(1, len(escaped))])
		if escaped == "" || group < 0 {
			dst, replacement = append(dst, '\\'), strings.TrimPrefix(escaped, `\`)
			continue
		}
		captured, _ := groupText(text, groups, int64(group))
		dst, replacement = append(dst, captured...), escaped[1:]
	}
	return dst
}

func groupText(text string, groups []int, group int64) (captured string, matched bool) {
	if group >= int64(len(groups)/2) || groups[2*group] < 0 {
		return "", false
	}
	return text[groups[2*group]:groups[2*group+1]], true
}

func prepareRegexpSubstr(binder, []*Expr) (body, error) {
	compile := regexpIn(4)
	return tryOrNull(func(args []*chunk.Vector, i int) (string, bool, error) {
		compiled, err := compile(args, i)
		start, nth, group := intOr(args, 2, i, 1), intOr(args, 3, i, 1), intOr(args, 5, i, 0)
		switch {
		case err != nil:
			return "", false, err
		case compiled.global:
			return "", false, errGlobalFlag()
		case start < 1 || nth < 1 || group < 0:
			return "", false, errBadArgument("regexp_substr: the start and the match count from 1, and the group from 0; got %d, %d and %d", start, nth, group)
		case compiled.NumSubexp() == 0 && group == 1:
			group = 0
		}
		text := args[0].Text(i)
		if start > 1 && start-1 > int64(utf8.RuneCountInString(text)) {
			return "", false, nil
		}
		text = text[offsetOfCharacter(text, start-1):]
		matches := compiled.FindAllStringSubmatchIndex(text, int(nth))
		if int64(len(matches)) < nth {
			return "", false, nil
		}
		captured, matched := groupText(text, matches[nth-1], group)
		return captured, matched, nil
	}), nil
}

// prepareSubstringMatch is substring(s, pattern), which gives the first group if the pattern has one.
func prepareSubstringMatch(binder, []*Expr) (body, error) {
	compile := regexpIn(2)
	return tryOrNull(func(args []*chunk.Vector, i int) (string, bool, error) {
		compiled, err := compile(args, i)
		if err != nil {
			return "", false, err
		}
		text := args[0].Text(i)
		captured, matched := groupText(text, compiled.FindStringSubmatchIndex(text), int64(min(compiled.NumSubexp(), 1)))
		return captured, matched, nil
	}), nil
}
