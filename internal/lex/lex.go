// Package lex cuts text into AFL's tokens and statements, and quotes text so that it stays
// text. The parser, the server and the shell share it, so they agree on where a string ends.
//
// Any character that starts no other token is a [Symbol], so in AFL only a quote or a comment that
// is never closed is an error. SQL's tokens differ a little, and come from [NewSQLScanner].
package lex

import (
	"strings"
	"unicode/utf8"

	"arrayd/internal/sqlerr"
)

// Kind is a class of tokens.
type Kind uint8

// The kinds.
const (
	EOF        Kind = iota // the end of the text; Scan leaves it out
	Name                   // a bare word, reserved or not
	QuotedName             // "a name"
	Integer                // 12
	Real                   // 1.5, .5, 1e3
	String                 // 'text', E'text'
	Param                  // $1; Text keeps the $
	Symbol                 // an operator or a punctuation mark
)

// Token is one word, constant or symbol.
type Token struct {
	Kind Kind
	// Text is the token without its quotes and escapes.
	Text string
	// Pos and End are the offsets of its first byte and of the byte after its last.
	Pos, End int
}

// Is reports whether t is the given symbol, or the given bare word in any letter case.
func (t Token) Is(text string) bool {
	return (t.Kind == Name || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// Scan returns all the tokens of text. With an error it returns those before the fault.
func Scan(text string) ([]Token, error) {
	var tokens []Token
	for s := NewScanner(text); ; {
		token, err := s.Next()
		if err != nil || token.Kind == EOF {
			return tokens, err
		}
		tokens = append(tokens, token)
	}
}

// Scanner reads tokens one at a time, in constant memory.
type Scanner struct {
	text string
	at   int
	sql  bool
}

// NewScanner returns a scanner at the start of text.
func NewScanner(text string) *Scanner { return &Scanner{text: text} }

// Next returns the next token. With an error, the token spans the unclosed rest of the text.
func (s *Scanner) Next() (Token, error) {
	if start, closed := s.skipBlanks(); !closed {
		return s.unclosed(start, "comment", "*/")
	}
	start := s.at
	switch c := s.peek(0); {
	case start == len(s.text):
		return s.token(EOF, start), nil
	case s.sql:
		return s.sqlToken()
	case c == '\'':
		return s.quoted(String, start)
	case (c == 'E' || c == 'e') && s.peek(1) == '\'':
		s.at++
		return s.quoted(String, start)
	case c == '"':
		return s.quoted(QuotedName, start)
	case isDigit(c) || c == '.' && isDigit(s.peek(1)):
		return s.number(), nil
	case isLetter(c):
		return s.word(), nil
	}
	return s.symbol(), nil
}

// peek returns the byte that lies ahead by the given distance, or 0 past the end.
func (s *Scanner) peek(ahead int) byte {
	if s.at+ahead >= len(s.text) {
		return 0
	}
	return s.text[s.at+ahead]
}

func (s *Scanner) startsWith(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }

func (s *Scanner) skipWhile(wanted func(byte) bool) {
	for s.at < len(s.text) && wanted(s.text[s.at]) {
		s.at++
	}
}

func (s *Scanner) token(kind Kind, start int) Token {
	return Token{Kind: kind, Text: s.text[start:s.at], Pos: start, End: s.at}
}

func (s *Scanner) unclosed(start int, what, closer string) (Token, error) {
	s.at = len(s.text)
	return s.token(Symbol, start), sqlerr.At(start, sqlerr.Syntax, "this %s has no closing %s", what, closer)
}

// skipBlanks passes white space and comments. If a comment is not closed it returns its start.
func (s *Scanner) skipBlanks() (start int, closed bool) {
	const byteOrderMark = "\uFEFF" // editors put one at the start of a script
	for {
		s.skipWhile(isSpace)
		start = s.at
		switch {
		case s.startsWith("--") || s.startsWith("//") && !s.sql:
			s.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
		case s.startsWith("/*"):
			if !s.skipBlockComment() {
				return start, false
			}
		case s.startsWith(byteOrderMark):
			s.at += len(byteOrderMark)
		default:
			return start, true
		}
	}
}

func (s *Scanner) skipBlockComment() (closed bool) {
	for depth := 0; s.at < len(s.text); {
		switch {
		case s.startsWith("/*"):
			depth++
			s.at += 2
		case s.startsWith("*/"):
			s.at += 2
			depth--
			if depth == 0 {
				return true
			}
		default:
			s.at++
		}
	}
	return false
}

func (s *Scanner) word() Token {
	start := s.at
	s.skipWhile(isWordByte)
	token := s.token(Name, start)
	if isParam(token.Text) {
		token.Kind = Param
	}
	return token
}

func (s *Scanner) number() Token {
	start, kind := s.at, Integer
	s.skipWhile(isDigit)
	if s.peek(0) == '.' {
		kind = Real
		s.at++
		s.skipWhile(isDigit)
	}
	if c := s.peek(0); c == 'e' || c == 'E' {
		digitsAt := 1
		if sign := s.peek(1); sign == '+' || sign == '-' {
			digitsAt = 2
		}
		if isDigit(s.peek(digitsAt)) {
			kind = Real
			s.at += digitsAt
			s.skipWhile(isDigit)
		}
	}
	return s.token(kind, start)
}

var twoByteSymbols = []string{"<=", ">=", "<>", "!=", "::", "==", "||"}

func (s *Scanner) symbol() Token {
	start := s.at
	_, size := utf8.DecodeRuneInString(s.text[start:])
	for _, symbol := range twoByteSymbols {
		if s.startsWith(symbol) {
			size = len(symbol)
		}
	}
	s.at += size
	return s.token(Symbol, start)
}

// quoted reads from an opening quote to its closing one. A doubled quote stands for one,
// and in a string a backslash may escape.
func (s *Scanner) quoted(kind Kind, start int) (Token, error) {
	quote := s.peek(0)
	var text strings.Builder
	for s.at++; s.at < len(s.text); s.at++ {
		c := s.peek(0)
		switch {
		case c == quote && s.peek(1) == quote:
			s.at++
		case c == quote:
			s.at++
			return Token{Kind: kind, Text: text.String(), Pos: start, End: s.at}, nil
		case c == '\\' && kind == String && escapes[s.peek(1)] != 0:
			c = escapes[s.peek(1)]
			s.at++
		}
		text.WriteByte(c)
	}
	if kind == String {
		return s.unclosed(start, "string", "quote (')")
	}
	return s.unclosed(start, "name", `quote (")`)
}

// escapes gives the byte that a backslash makes of the next. Any other backslash is kept.
var escapes = [256]byte{'\'': '\'', '\\': '\\', 'n': '\n', 't': '\t', 'r': '\r', 'f': '\f', 'v': '\v'}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c == '$'
}
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) }

func isParam(word string) bool {
	digits, dollar := strings.CutPrefix(word, "$")
	return dollar && digits != "" && strings.Trim(digits, "0123456789") == ""
}
