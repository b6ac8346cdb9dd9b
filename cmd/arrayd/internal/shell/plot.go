package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/cmd/arrayd/internal/printable"
)

// plot is \plot.
func (s *Shell) plot(ctx context.Context, argument string) error {
	path, rest := cutPath(argument)
	switch {
	case plot.IsPicture(path):
		argument = rest
	case strings.Contains(path, ".") && !strings.Contains(path, "("):
		return fmt.Errorf("cannot save a plot as %s: the name must end in .png or .svg", path)
	default:
		path = ""
	}
	if argument == "" {
		return errors.New(`expected \plot QUERY or \plot FILE.png QUERY`)
	}
	query, err := connect.AsQuery(argument)
	if err != nil {
		return err
	}
	return s.present(ctx, query, func(out io.Writer) error {
		chart, err := s.chart(ctx, query)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if path == "" {
			chart.Print(&text, s.screen())
		} else if err := plot.Save(chart, path); err != nil {
			return err
		} else {
			fmt.Fprintln(&text, "Wrote", printable.Line(path))
		}
		_, err = text.WriteTo(out)
		return err
	})
}

func (s *Shell) chart(ctx context.Context, query string) (plot.Chart, error) {
	// Describing comes first: its errors point into the query as it was typed.
	columns, err := s.conn.Columns(ctx, query)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, errors.New("there is nothing to draw: the statement returns no cells")
	}
	schema, err := s.conn.Schema(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	return plot.New(rows.Columns, len(rows.Columns)-len(schema.Attrs), rows.Each)
}

// screen returns the size of the terminal, or a usual one if results go elsewhere.
func (s *Shell) screen() plot.Screen {
	if file, ok := s.Out.(*os.File); ok && s.redirect == nil {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return plot.Screen{Width: width, Height: height, Colour: os.Getenv("NO_COLOR") == ""}
		}
	}
	return plot.Screen{Width: 80, Height: 24}
}
