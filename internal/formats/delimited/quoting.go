package delimited

import "strings"

// Quoting is a way to put any text between quotes.
type Quoting struct {
	Quote byte
	// IsDoubled means that two quotes within the text stand for one.
	IsDoubled bool
	// Escape, before a byte of Escaped, stands for the byte in the same place of Meant. Before any other
	// byte it stands for itself.
	Escape         byte
	Escaped, Meant string
}

// Doubled is the quoting of RFC 4180.
var Doubled = Quoting{Quote: '"', IsDoubled: true}

// pairAt returns the byte that text[i] and the next stand for, if they are an escape or a doubled quote.
func (q *Quoting) pairAt(text string, i int) (meant byte, isPair bool) {
	if i+1 == len(text) {
		return 0, false
	}
	if text[i] == q.Escape {
		if at := strings.IndexByte(q.Escaped, text[i+1]); at >= 0 {
			return q.Meant[at], true
		}
	}
	return q.Quote, q.IsDoubled && text[i] == q.Quote && text[i+1] == q.Quote
}

// End takes what follows an opening quote. It returns the place of the closing one, or the text's length if
// there is none, and whether what lies before that needs [Quoting.AppendUnescaped].
func (q *Quoting) End(text string) (end int, hasEscapes bool) {
	quote, escape := q.Quote, q.Escape
	for ; end < len(text); end++ {
		c := text[end]
		if c != quote && c != escape {
			continue
		}
		if _, isPair := q.pairAt(text, end); isPair {
			end, hasEscapes = end+1, true
		} else if c == quote {
			break
		}
	}
	return end, hasEscapes
}

// AppendUnescaped appends what the text between two quotes stands for.
func (q *Quoting) AppendUnescaped(dst []byte, text string) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == q.Quote || c == q.Escape {
			if meant, isPair := q.pairAt(text, i); isPair {
				c, i = meant, i+1
			}
		}
		dst = append(dst, c)
	}
	return dst
}
