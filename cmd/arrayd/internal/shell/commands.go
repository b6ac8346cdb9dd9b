package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
	"arrayd/internal/wait"
)

// command is a backslash command. Its argument is the rest of its line.
type command struct {
	name, usage, help string
	run               func(s *Shell, ctx context.Context, argument string) error
}

func commands() []command {
	return []command{
		{`\d`, "[NAME]", "list the arrays, or describe one", (*Shell).describe},
		{`\h`, "[OPERATOR]", "list the operators, or explain one", (*Shell).explainOperator},
		{`\plot`, "[FILE] [genes:ARRAY] QUERY", "draw a result, or save it as FILE.png, .svg or .pdf", (*Shell).plot},
		{`\copy`, "ARRAY from FILE [OPTIONS]", "insert a file's rows; OPTIONS as in COPY, such as csv header", (*Shell).copyFile},
		{`\copy`, "(QUERY) to FILE [OPTIONS]", "write a result, or an array, to a file", (*Shell).copyFile},
		{`\i`, "FILE", "run the statements in a file", (*Shell).include},
		{`\o`, "[FILE]", "send results to a file, or back to the screen", (*Shell).redirectOutput},
		{`\x`, "[on|off]", "show each cell as a record", func(s *Shell, _ context.Context, argument string) error {
			return s.toggle(&s.expanded, "Expanded display", argument)
		}},
		{`\timing`, "[on|off]", "show how long each statement takes", func(s *Shell, _ context.Context, argument string) error {
			return s.toggle(&s.Timing, "Timing", argument)
		}},
		{`\watch`, "[SECONDS [COUNT]]", "repeat the last statement, every 2 seconds until Ctrl-C", (*Shell).watch},
		{`\?`, "", "show this help", (*Shell).listCommands},
		{`\q`, "", "quit", func(*Shell, context.Context, string) error { return errQuit }},
	}
}

// aliases are psql's other spellings, which fingers remember.
var aliases = map[string]string{`\dt`: `\d`, `\d+`: `\d`, `\help`: `\h`, `\quit`: `\q`}

func (s *Shell) runCommand(ctx context.Context, name, argument string) error {
	name, argument = strings.TrimRight(name, ";"), strings.TrimRight(argument, "; \t")
	for _, c := range commands() {
		if c.name == name || c.name == aliases[name] {
			return c.run(s, ctx, argument)
		}
	}
	return sqlerr.New(sqlerr.Syntax, "there is no command %s", name).WithHint(`\? lists the commands.`)
}

// cutWord returns text's first word and the rest, without the blanks around them.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// cutPath is like cutWord, but the word may be in quotes and ~/ is the home directory.
func cutPath(text string) (path, rest string) {
	path, rest = cutWord(text)
	if token, err := lex.NewScanner(text).Next(); err == nil && (token.Kind == lex.String || token.Kind == lex.QuotedName) {
		path, rest = token.Text, strings.TrimSpace(text[token.End:])
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		path = home + path[1:]
	}
	return path, rest
}

func onlyPath(argument string) (string, error) {
	path, rest := cutPath(argument)
	if path == "" || rest != "" {
		return "", fmt.Errorf("expected one file's name, in quotes if it has spaces; got %q", argument)
	}
	return path, nil
}

func (s *Shell) listCommands(ctx context.Context, _ string) error {
	return s.present(ctx, "", func(out io.Writer) error {
		text := "Type AFL and end it with a semicolon. Tab completes names, and Ctrl-C cancels.\n\n"
		for _, c := range commands() {
			text += fmt.Sprintf("  %-32s %s\n", c.name+" "+c.usage, c.help)
		}
		_, err := io.WriteString(out, text)
		return err
	})
}

func (s *Shell) toggle(setting *bool, name, argument string) error {
	switch strings.ToLower(argument) {
	case "":
		*setting = !*setting
	case "on":
		*setting = true
	case "off":
		*setting = false
	default:
		return fmt.Errorf("expected on or off; got %q", argument)
	}
	state := "off"
	if *setting {
		state = "on"
	}
	fmt.Fprintf(s.messages(), "%s is %s.\n", name, state)
	return nil
}

func (s *Shell) redirectOutput(_ context.Context, argument string) error {
	if argument == "" {
		return s.closeRedirect()
	}
	path, err := onlyPath(argument)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = s.closeRedirect()
	s.redirect = file
	return err
}

func (s *Shell) closeRedirect() error {
	file := s.redirect
	if file == nil {
		return nil
	}
	s.redirect = nil
	return file.Close()
}

func (s *Shell) watch(ctx context.Context, argument string) error {
	interval, count, err := parseWatch(argument)
	if err != nil {
		return err
	}
	if s.last == "" {
		return errors.New(`\watch has no statement to repeat`)
	}
	// A pager would wait for a key at each turn.
	defer func(was bool) { s.interactive = was }(s.interactive)
	s.interactive = false
	for turn := uint64(1); ; turn++ {
		fmt.Fprintf(s.messages(), "%s (every %v)\n\n", time.Now().Format(time.DateTime), interval)
		if err := s.execute(ctx, s.last); err != nil || turn == count {
			return err
		}
		if !wait.For(ctx, interval) {
			return nil
		}
	}
}

// parseWatch reads the argument of \watch. A count of 0 means no end.
func parseWatch(argument string) (interval time.Duration, count uint64, err error) {
	interval = 2 * time.Second
	seconds, times := cutWord(argument)
	if seconds != "" {
		interval, err = time.ParseDuration(strings.TrimSuffix(seconds, "s") + "s")
	}
	if err == nil && times != "" {
		count, err = strconv.ParseUint(times, 10, 64)
	}
	if err != nil || interval <= 0 {
		return 0, 0, fmt.Errorf(`\watch takes seconds and a count, such as 0.5 10; got %q`, argument)
	}
	return interval, count, nil
}
