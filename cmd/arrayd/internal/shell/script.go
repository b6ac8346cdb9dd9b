package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"arrayd/internal/lex"
)

// maxDepth stops a script that includes itself.
const maxDepth = 32

// errQuit is how \q ends a script or the shell.
var errQuit = errors.New("quit")

// Run runs statements and backslash commands up to the first that fails. It reports the
// failure, under name if there is one, and returns whether there was none.
func (s *Shell) Run(ctx context.Context, script io.Reader, name string) bool {
	err := s.runScript(ctx, script, name)
	if err != nil && !errors.Is(err, errQuit) {
		s.report(err)
		return false
	}
	return true
}

func (s *Shell) runScript(ctx context.Context, script io.Reader, name string) error {
	lines := bufio.NewReader(transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
	var pending strings.Builder
	firstLine := 1
	for {
		line, readErr := lines.ReadString('\n')
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		pending.WriteString(line)
		text := pending.String()
		if readErr == io.EOF || mayEndInput(line) && isReady(text) {
			if offset, err := s.runInput(ctx, text); err != nil {
				return located(err, name, firstLine+strings.Count(text[:offset], "\n"))
			}
			firstLine += strings.Count(text, "\n")
			pending.Reset()
		}
		if readErr == io.EOF {
			return nil
		}
	}
}

// mayEndInput spares a long statement from being scanned again at each of its lines.
func mayEndInput(line string) bool {
	return strings.Contains(line, ";") || strings.Count(line, `\`) > strings.Count(line, `\'`)
}

// isReady reports whether text can be run without waiting for more.
func isReady(text string) bool { return commandStart(text) < len(text) || lex.Complete(text) }

// commandStart returns the offset of the first backslash outside quotes and comments, or len(text).
func commandStart(text string) int {
	for _, statement := range lex.Split(text) {
		scanner := lex.NewScanner(statement.Text)
		if lex.IsSQL(statement.Text) {
			scanner = lex.NewSQLScanner(statement.Text)
		}
		for token, _ := scanner.Next(); token.Kind != lex.EOF; token, _ = scanner.Next() {
			if token.Is(`\`) {
				return statement.Offset + token.Pos
			}
		}
	}
	return len(text)
}

// runInput runs some statements and the backslash command that may follow them.
// With an error it returns the offset of the one that failed.
func (s *Shell) runInput(ctx context.Context, text string) (int, error) {
	start := commandStart(text)
	name, argument := cutWord(text[start:])
	statements := lex.Split(text[:start])
	if last := len(statements) - 1; name == `\watch` && last >= 0 && !lex.Complete(text[:start]) {
		s.last, statements = statements[last].Text, statements[:last]
	}
	for _, statement := range statements {
		if err := s.execute(ctx, statement.Text); err != nil {
			return statement.Offset, err
		}
	}
	if name == "" {
		return 0, nil
	}
	return start, s.runCommand(ctx, name, argument)
}

// include is \i.
func (s *Shell) include(ctx context.Context, argument string) error {
	path, err := onlyPath(argument)
	if err != nil {
		return err
	}
	if s.depth == maxDepth {
		return fmt.Errorf("scripts include each other more than %d deep", maxDepth)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	s.depth++
	defer func() { s.depth-- }()
	if err := s.runScript(ctx, file, path); !errors.Is(err, errQuit) {
		return err
	}
	return nil
}
