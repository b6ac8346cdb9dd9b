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

// genesPrefix comes before the name of an array to draw under a track.
const genesPrefix = "genes:"

// plot is \plot.
func (s *Shell) plot(ctx context.Context, argument string) error {
	path, rest := cutPath(argument)
	switch {
	case plot.IsPicture(path):
		argument = rest
	case strings.Contains(path, ".") && !strings.Contains(path, "(") && !strings.HasPrefix(path, genesPrefix):
		return fmt.Errorf("cannot save a plot as %s: the name must end in .png or .svg, or in .pdf", path)
	default:
		path = ""
	}
	var genes string
	rest, hasGenes := strings.CutPrefix(argument, genesPrefix)
	if hasGenes {
		genes, argument = cutPath(strings.TrimSpace(rest))
	}
	if argument == "" || hasGenes && genes == "" {
		return errors.New(`expected \plot [FILE.png] [genes:ARRAY] QUERY`)
	}
	query, err := connect.AsQuery(argument)
	if err != nil {
		return err
	}
	return s.present(ctx, query, func(out io.Writer) error {
		chart, err := plot.Query(ctx, s.conn, query, genes)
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

// screen returns the size of the terminal, or a usual one if results go elsewhere.
func (s *Shell) screen() plot.Screen {
	if file, ok := s.Out.(*os.File); ok && s.redirect == nil {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return plot.Screen{Width: width, Height: height, Colour: os.Getenv("NO_COLOR") == ""}
		}
	}
	return plot.Screen{Width: 80, Height: 24}
}
