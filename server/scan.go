package server

import (
	"context"
	"slices"
	"strings"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// arrayName takes a name, which tools may qualify with the one schema.
func (c *command) arrayName() lex.Token {
	name := c.token
	if c.name() == "public" && c.accept(".") {
		name = c.token
		c.name()
	}
	return name
}

// spelling returns the name of the one array that a name without quotes finds in any letter case, or else the name as written.
func (s *pgSession) spelling(name lex.Token) string {
	if attrs, _ := s.engine().StreamColumns(name.Text); attrs != nil || name.Kind == lex.QuotedName {
		return name.Text
	}
	if _, err := s.engine().Columns(name.Text); sqlerr.Code(err) != sqlerr.NoSuchArray {
		return name.Text
	}
	alike := slices.DeleteFunc(s.engine().Arrays(), func(a afl.ArrayInfo) bool { return !strings.EqualFold(a.Name, name.Text) })
	if len(alike) != 1 {
		return name.Text
	}
	return alike[0].Name
}

// prepareScan prepares the query of a COPY that names an array, for the listed columns or else for all.
func (s *pgSession) prepareScan(c *command, name string, columns []string) *statement {
	all, err := s.prepareAFL(unplaced("scan("+lex.QuoteName(name)+")"), nil)
	c.fail(err)
	if err != nil || columns == nil {
		return all
	}
	indexes, err := columnIndexes(name, all.columns, columns)
	c.fail(err)
	if err != nil {
		return nil
	}
	return &statement{source: all.source, columns: pick(nil, all.columns, indexes), run: func(ctx context.Context, _ []array.Value) (result, error) {
		r, err := all.run(ctx, nil)
		if err != nil {
			return nil, err
		}
		if !lookAlike(r.Columns(), all.columns) {
			r.Close()
			return nil, errColumnsChanged
		}
		return &narrowed{result: r, indexes: indexes}, nil
	}}
}

func columnIndexes(arrayName string, columns []afl.Column, names []string) ([]int, error) {
	known := make([]string, len(columns))
	for c, column := range columns {
		known[c] = column.Name
	}
	var indexes []int
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, sqlerr.New(sqlerr.NoSuchColumn, "%s has no dimension or attribute %s", arrayName, name).
				WithHint(sqlerr.Suggest(name, known))
		}
		if slices.Contains(indexes, at) {
			return nil, sqlerr.New(sqlerr.DuplicateName, "%s is listed twice", name)
		}
		indexes = append(indexes, at)
	}
	return indexes, nil
}
