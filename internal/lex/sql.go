package lex

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"arrayd/internal/sqlerr"
)

// NewSQLScanner returns a scanner of PostgreSQL's tokens. It differs from AFL's in that // starts no comment,
// a name may hold any letter, an operator is any run of signs, and $$ quotes a string. A backslash in single
// quotes escapes as in E'...', because the server reports standard_conforming_strings as off.
func NewSQLScanner(text string) *Scanner { return &Scanner{text: text, sql: true} }

// AdoptLanguage makes s scan the tokens that follow as SQL if a statement of SQL starts at the offset, and else as AFL.
func (s *Scanner) AdoptLanguage(offset int) { s.sql = IsSQL(s.text[offset:]) }

func (s *Scanner) sqlToken() (Token, error) {
	start := s.at
	switch c := s.peek(0); {
	case c == '\'':
		return s.sqlString(start)
	case strings.IndexByte("EeNn", c) >= 0 && s.peek(1) == '\'':
		s.at++
		return s.sqlString(start)
	case c == '"':
		return s.quoted(QuotedName, start)
	case isDigit(c) || c == '.' && isDigit(s.peek(1)):
		return s.endOfNumber(s.number())
	case c == '$' && isDigit(s.peek(1)):
		s.at++
		s.skipWhile(isDigit)
		return s.endOfNumber(s.token(Param, start))
	case c == '$':
		return s.dollarString()
	case isSQLLetter(c):
		s.skipWhile(func(c byte) bool { return isSQLLetter(c) || isWordByte(c) })
		return s.token(Name, start), nil
	case isSign(c):
		return s.operator(), nil
	}
	return s.symbol(), nil
}

// endOfNumber refuses a letter right after a number, or 0x1F would be read as 0 AS x1F.
func (s *Scanner) endOfNumber(number Token) (Token, error) {
	if isSQLLetter(s.peek(0)) {
		return number, sqlerr.At(number.Pos, sqlerr.Syntax, "a letter follows the number %.40s without a space", number.Text)
	}
	return number, nil
}

// operator takes a run of signs. As in PostgreSQL, a last + or - belongs to the operand, so that
// a<-1 compares with -1, unless the run has a sign that standard SQL lacks.
func (s *Scanner) operator() Token {
	const longest = 63 // which also keeps a long run of + from being scanned again for each
	start := s.at
	for s.at++; s.at-start < longest && isSign(s.peek(0)) && !s.startsWith("--") && !s.startsWith("/*"); {
		s.at++
	}
	if run := s.text[start:s.at]; !strings.ContainsAny(run, "~!@#%^&|`?") {
		s.at = start + max(1, len(strings.TrimRight(run, "+-")))
	}
	return s.token(Symbol, start)
}

// dollarString reads $tag$text$tag$, where the tag may be empty.
func (s *Scanner) dollarString() (Token, error) {
	start := s.at
	s.at++
	s.skipWhile(func(c byte) bool { return isSQLLetter(c) || isDigit(c) })
	if s.peek(0) != '$' {
		s.at = start + 1
		return s.token(Symbol, start), nil
	}
	s.at++
	quote := s.text[start:s.at]
	text, _, closed := strings.Cut(s.text[s.at:], quote)
	if !closed {
		return s.unclosed(start, "string", quote)
	}
	s.at += len(text) + len(quote)
	return Token{Kind: String, Text: text, Pos: start, End: s.at}, nil
}

// sqlString reads a string in single quotes, which ends where AFL's would.
func (s *Scanner) sqlString(start int) (Token, error) {
	from := s.at + 1
	token, err := s.quoted(String, start)
	if err != nil || !strings.Contains(s.text[from:s.at], `\`) {
		return token, err
	}
	text, ok := unescape(s.text[from : s.at-1])
	if !ok || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return token, sqlerr.At(start, sqlerr.BadUTF8, "an escape in this string gives no character of UTF-8").
			WithHint(`To mean a backslash, write \\.`)
	}
	token.Text = text
	return token, nil
}

var sqlEscapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape returns what the inside of PostgreSQL's E'...' stands for.
func unescape(s string) (_ string, ok bool) {
	var text []byte
	for s != "" {
		c := s[0]
		s = s[1:]
		switch {
		case c == '\'':
			text, s = append(text, c), s[1:]
		case c != '\\':
			text = append(text, c)
		case s[0] == 'u' || s[0] == 'U':
			var r rune
			if r, s, ok = cutCodePoint(s); !ok {
				return "", false
			}
			text = utf8.AppendRune(text, r)
		default:
			c, s = cutEscapedByte(s)
			text = append(text, c)
		}
	}
	return string(text), true
}

// cutEscapedByte reads what follows a backslash: an octal number, x and a hexadecimal one, or one character.
func cutEscapedByte(s string) (c byte, rest string) {
	if n, digits := leadingNumber(s, 8, 3); digits > 0 {
		return byte(n), s[digits:]
	}
	if n, digits := leadingNumber(s[1:], 16, 2); s[0] == 'x' && digits > 0 {
		return byte(n), s[1+digits:]
	}
	if c := sqlEscapes[s[0]]; c != 0 {
		return c, s[1:]
	}
	return s[0], s[1:]
}

// cutCodePoint reads uXXXX or UXXXXXXXX, and the second half of a surrogate pair.
func cutCodePoint(s string) (r rune, rest string, ok bool) {
	wanted := 4
	if s[0] == 'U' {
		wanted = 8
	}
	n, digits := leadingNumber(s[1:], 16, wanted)
	r, rest = rune(n), s[1+digits:]
	if second, paired := strings.CutPrefix(rest, `\u`); paired && utf16.IsSurrogate(r) {
		low, lowDigits := leadingNumber(second, 16, 4)
		r = utf16.DecodeRune(r, rune(low))
		return r, second[lowDigits:], r != utf8.RuneError
	}
	return r, rest, digits == wanted && utf8.ValidRune(r)
}

// leadingNumber returns the number that s starts with, of at most so many digits.
func leadingNumber(s string, base, most int) (n uint64, digits int) {
	for digits < min(most, len(s)) {
		longer, err := strconv.ParseUint(s[:digits+1], base, 64)
		if err != nil {
			break
		}
		n, digits = longer, digits+1
	}
	return n, digits
}

func isSign(c byte) bool      { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }
func isSQLLetter(c byte) bool { return isLetter(c) && c != '$' || c >= utf8.RuneSelf }

// IsSQL reports whether the statement at the start of text is SQL, not AFL. INSERT INTO ... VALUES
// is written alike in both, and counts as AFL.
func IsSQL(text string) bool {
	h := &heading{scanner: Scanner{text: text}}
	h.next()
	switch {
	case h.accept("explain"):
		if !h.token.Is("(") {
			return h.token.Kind == Name
		}
		// explain(query) is AFL's operator, but EXPLAIN (options) query goes on after the parenthesis.
		return h.atQuery() || h.skipParentheses() && h.token.Kind != EOF && !h.token.Is(";")
	case h.accept("create"):
		_ = h.accept("or") && h.accept("replace")
		_ = h.accept("temp", "temporary", "unlogged")
		if h.accept("continuous") {
			return h.skipTo("as") && h.accept("as") && h.atQuery()
		}
		return h.accept("table", "view", "materialized", "index", "unique", "schema")
	case h.accept("drop", "alter"):
		return h.accept("table", "view", "materialized", "index", "schema")
	case h.accept("insert"):
		return h.accept("into") && h.skipTo("values", "select", "with", "table") && !h.token.Is("values")
	case h.accept("update", "delete", "truncate", "merge"):
		return h.token.Kind == Name || h.token.Kind == QuotedName
	}
	return h.atQuery()
}

// heading reads the first words of a statement.
type heading struct {
	scanner Scanner
	token   Token
}

func (h *heading) next() { h.token, _ = h.scanner.Next() } // the parser meets any error itself

func (h *heading) accept(words ...string) bool {
	if !slices.ContainsFunc(words, h.token.Is) {
		return false
	}
	h.next()
	return true
}

// atQuery reports whether a query starts at the token in hand, perhaps in parentheses.
func (h *heading) atQuery() bool {
	ahead := *h
	for ahead.accept("(") {
	}
	if ahead.accept("select") {
		return true
	}
	// The other words are not reserved in AFL, so one may name an array, as in explain(table).
	return ahead.accept("with", "values", "table") && !ahead.accept(")", ",", ";", "@", "as") && ahead.token.Kind != EOF
}

// skipParentheses moves past the parenthesis that closes the one in hand, if there is one.
func (h *heading) skipParentheses() bool {
	for depth := 0; h.token.Kind != EOF; {
		switch {
		case h.token.Is("("):
			depth++
		case h.token.Is(")"):
			depth--
		}
		h.next()
		if depth == 0 {
			return true
		}
	}
	return false
}

// skipTo moves to the first of some words outside parentheses, if the statement has one.
func (h *heading) skipTo(words ...string) bool {
	for h.token.Kind != EOF && !h.token.Is(";") {
		switch {
		case slices.ContainsFunc(words, h.token.Is):
			return true
		case h.token.Is("("):
			h.skipParentheses()
		default:
			h.next()
		}
	}
	return false
}
