package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"arrayd/cmd/arrayd/internal/outfile"
	"arrayd/internal/lex"
)

// copyDirection finds the FROM or TO of a COPY statement, given the text after COPY.
func copyDirection(text string) (lex.Token, bool) {
	scanner := lex.NewScanner(text)
	for depth, isFirst := 0, true; ; isFirst = false {
		token, err := scanner.Next()
		switch {
		case err != nil || token.Kind == lex.EOF:
			return token, false
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case depth == 0 && !isFirst && (token.Is("from") || token.Is("to")):
			return token, true
		}
	}
}

// copyStandard runs a COPY statement on the shell's own input or output.
func (s *Shell) copyStandard(ctx context.Context, statement string, out io.Writer) error {
	if direction, _ := copyDirection(statement); !direction.Is("from") {
		return s.copyOut(ctx, statement, s.rawData(out), io.Discard)
	}
	if s.CopyInput == nil {
		return errors.New(`standard input holds the statements, so COPY cannot read it: use \copy ARRAY from FILE`)
	}
	return s.copyIn(ctx, statement, s.CopyInput, out)
}

// copyFile is \copy: a COPY statement on a file of this machine.
func (s *Shell) copyFile(ctx context.Context, argument string) error {
	direction, found := copyDirection(argument)
	path, options := cutPath(argument[min(direction.End, len(argument)):])
	if !found || path == "" {
		return errors.New(`expected \copy ARRAY from FILE [OPTIONS] or \copy (QUERY) to FILE [OPTIONS]`)
	}
	stream := " STDOUT "
	if direction.Is("from") {
		stream = " STDIN "
	}
	statement := "COPY " + argument[:direction.End] + stream + options
	return s.present(ctx, statement, func(out io.Writer) error {
		switch {
		case path == "stdin" || path == "stdout":
			return s.copyStandard(ctx, statement, out)
		case direction.Is("to"):
			return outfile.Write(path, func(file io.Writer) error { return s.copyOut(ctx, statement, file, out) })
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return s.copyIn(ctx, statement, file, out)
	})
}

func (s *Shell) copyIn(ctx context.Context, statement string, data io.Reader, tags io.Writer) error {
	tag, err := s.conn.CopyFrom(ctx, transform.NewReader(data, unicode.BOMOverride(transform.Nop)), statement)
	if err != nil {
		return err
	}
	return s.printTag(tags, tag.String())
}

func (s *Shell) copyOut(ctx context.Context, statement string, data, tags io.Writer) error {
	if isEndless(statement) {
		_, err := s.conn.CopyTo(ctx, data, statement)
		return err
	}
	buffered := bufio.NewWriter(data)
	tag, err := s.conn.CopyTo(ctx, buffered, statement)
	if err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return s.printTag(tags, tag.String())
}
