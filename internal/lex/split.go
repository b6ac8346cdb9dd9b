package lex

// Statement is one statement of a longer text, without its semicolon and the blanks and
// comments around it.
type Statement struct {
	Text string
	// Offset is where Text starts in the whole.
	Offset int
}

// Split cuts text at each semicolon outside quotes, comments, parentheses and brackets, and
// drops the empty statements. Whatever is left unclosed runs to the end, for the parser to report.
func Split(text string) []Statement {
	statements, _ := split(text)
	return statements
}

// Complete reports whether the last token of text is a semicolon that ends a statement.
func Complete(text string) bool {
	_, complete := split(text)
	return complete
}

func split(text string) (statements []Statement, complete bool) {
	start, end, depth := 0, 0, 0 // start == end while the statement is empty
	for s := NewScanner(text); ; {
		token, _ := s.Next() // an unclosed quote comes as a token too
		if token.Kind == EOF || depth == 0 && token.Is(";") {
			if start < end {
				statements = append(statements, Statement{Text: text[start:end], Offset: start})
			}
			if token.Kind == EOF {
				return statements, complete
			}
			start, complete, s.sql = end, true, false
			continue
		}
		if start == end {
			start, s.sql = token.Pos, IsSQL(text[token.Pos:])
		}
		end, complete = token.End, false
		switch {
		case token.Is("(") || token.Is("["):
			depth++
		case token.Is(")") || token.Is("]"):
			depth = max(depth-1, 0)
		}
	}
}
