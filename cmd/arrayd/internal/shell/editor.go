package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/reeflective/readline"

	"arrayd/internal/lex"
)

// prompt marks an open transaction and a failed one as psql does.
func (s *Shell) prompt() string {
	switch s.conn.TxStatus() {
	case 'T':
		return "arrayd=*> "
	case 'E':
		return "arrayd=!> "
	}
	return "arrayd=> "
}

func (s *Shell) newEditor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell()
	for name, value := range map[string]bool{
		"cursor-position-probe":        false, // see roomMaker
		"enable-bracketed-paste":       true,  // so that a pasted tab does not complete
		"convert-meta":                 false, // would turn accented letters into commands
		"output-meta":                  true,  // likewise
		"multiline-column":             false, // its marks overwrite lines that wrap
		"menu-complete-display-prefix": true,  // Tab lists the choices before it picks one
	} {
		_ = editor.Config.Set(name, value)
	}
	makeRoom := s.roomMaker(editor)
	editor.Prompt.Primary(func() string { // called before each redraw
		makeRoom()
		return s.prompt()
	})
	editor.AcceptMultiline = func(line []rune) bool {
		text := string(line)
		tokens, err := lex.Scan(text)
		if isReady(text) || err == nil && len(tokens) == 0 || plainWords[strings.TrimSpace(text)] != "" {
			return true
		}
		editor.Hint.SetTemporary("\x1b[2m(close any brackets and quotes, and end with ;)\x1b[0m")
		return false
	}
	editor.Completer = func(line []rune, cursor int) readline.Completions {
		prefix, candidates := s.complete(ctx, string(line[:cursor]), string(line))
		completions := readline.CompleteValues(candidates...)
		completions.PREFIX = prefix
		return completions
	}
	if path := historyPath(); path != "" {
		history, _ := readline.NewHistoryFromFile(path) // a missing file is an empty history
		editor.History.Add("history", discreetHistory{history})
	}
	return editor
}

// roomMaker returns a function that scrolls the screen until the input has a free row below it,
// without which the editor draws over earlier output. The editor's own remedy is to ask the
// terminal where the cursor is, which can lose keys and hangs if there is no answer.
func (s *Shell) roomMaker(editor *readline.Shell) func() {
	cursorRow := 0 // within the input, as it was last drawn
	return func() {
		screen, input := s.screen(), *editor.Line()
		rowOf := func(end int) int {
			row := -1
			for line := range strings.SplitSeq(string(input[:end]), "\n") {
				row += 1 + (len(s.prompt())+runewidth.StringWidth(line))/screen.Width
			}
			return row
		}
		rows := max(min(rowOf(len(input))+1, screen.Height-1)-cursorRow, 1)
		const down, up = "\x1bD", "\x1b[A" // only the first scrolls
		fmt.Fprint(s.Out, strings.Repeat(down, rows)+strings.Repeat(up, rows))
		cursorRow = rowOf(min(editor.Cursor().Pos(), len(input)))
	}
}

func historyPath() string {
	if path, isSet := os.LookupEnv("ARRAYD_HISTORY"); isSet {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".arrayd_history")
}

// discreetHistory leaves out passwords, and entries too long for the library to read back.
type discreetHistory struct{ readline.History }

func (h discreetHistory) Write(input string) (int, error) {
	const maxEntry = 10 << 10
	tokens, _ := lex.Scan(input)
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Is("password") && tokens[i].Kind == lex.String {
			return h.Len(), nil
		}
	}
	if len(input) > maxEntry {
		return h.Len(), nil
	}
	return h.History.Write(input)
}
