package shell

import "arrayd/internal/lex"

// startsWith reports whether a statement's first tokens are the given words and symbols.
func startsWith(statement string, words ...string) bool {
	scanner := lex.NewScanner(statement)
	for _, word := range words {
		if token, err := scanner.Next(); err != nil || !token.Is(word) {
			return false
		}
	}
	return true
}

// isEndless reports whether a statement copies a subscription, whose rows no buffer or pager may hold back.
func isEndless(statement string) bool { return startsWith(statement, "copy", "(", "subscribe", "(") }

// streaming returns a subscription as a COPY, since a table is laid out from rows that may never come.
// It returns any other statement as it is.
func streaming(statement string) string {
	if !startsWith(statement, "subscribe", "(") {
		return statement
	}
	return "COPY (" + statement + "\n) TO STDOUT (format csv, header)" // it may end in a comment
}
