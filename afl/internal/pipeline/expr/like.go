package expr

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"arrayd/afl/internal/algorithms/pattern"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

func init() {
	register(function{
		name:      "like_escape",
		overloads: []overload{{params: takes(array.String, array.String), result: array.String, traits: fallible, body: buildTexts(appendLikeEscape)}},
		help:      "A pattern for like, with a backslash in the place of another escape character. s like p escape e is short for it.",
		example:   "like_escape('5!%', '!')", result: `'5\\%'`,
	})
}

// like binds x [not] like p and x [not] ilike p, by making a regular expression of p.
func (b binder) like(n *syntax.Binary) (*Expr, error) {
	x, p, err := b.pair(n.X, n.Y, array.String, func(*Expr) array.Type { return array.String })
	if err != nil {
		return nil, err
	}
	if !isImplicit(comparandType(x), array.String) || !isImplicit(comparandType(p), array.String) {
		return nil, errOperands(n, n.Op, x, p)
	}
	word, negated := strings.CutPrefix(n.Op, "not ")
	if value, isConstant := p.Constant(); isConstant && word == "like" && !strings.ContainsAny(value.Text, `%_\`) {
		equal, err := b.compare(n, kernel.Eq, x, convert(p, array.String)) // which the scan can test
		if err != nil {
			return nil, err
		}
		return negatedIf(negated, n, equal), nil
	}
	compile := compiledOnce(func(source string) (*pattern.Pattern, error) { return compileLike(source, word == "ilike") })
	run := matching(func(args []*chunk.Vector, i int) (*pattern.Pattern, error) { return compile(args[1].Text(i)) })
	return negatedIf(negated, n, compose(n, array.Bool, callOp{body: run}, fallible, convert(x, array.String), convert(p, array.String))), nil
}

func compileLike(source string, anyCase bool) (*pattern.Pattern, error) {
	var expression strings.Builder
	if anyCase {
		expression.WriteString("(?i)")
	}
	escaped := false
	for _, r := range source {
		switch {
		case escaped || r != '%' && r != '_' && r != '\\':
			expression.WriteString(regexp.QuoteMeta(string(r)))
			escaped = false
		case r == '%':
			expression.WriteString(".*")
		case r == '_':
			expression.WriteString(".")
		default:
			escaped = true
		}
	}
	if escaped {
		return nil, sqlerr.New(sqlerr.BadEscape, "the pattern %s ends with its escape character", pgtext.Excerpt(source))
	}
	return compileRegex(expression.String())
}

func appendLikeEscape(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	escape := args[1].Text(i)
	if utf8.RuneCountInString(escape) > 1 {
		return nil, sqlerr.New(sqlerr.BadEscape, "the escape must be one character or none; got %s", pgtext.Excerpt(escape))
	}
	escaped := false
	for _, r := range args[0].Text(i) {
		switch {
		case escaped:
			dst, escaped = utf8.AppendRune(dst, r), false
		case string(r) == escape:
			dst, escaped = append(dst, '\\'), true
		case r == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}
