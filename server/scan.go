package server

import (
	"context"
	"slices"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/description"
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

// spelling returns the name that SQL finds for COPY's table, or else the name as written. So where there are
// both a and A, which SQL takes for a doubt, COPY A means A, as it does in AFL.
func (s *pgSession) spelling(name lex.Token) string {
	if found, err := description.NameOf(s.engine(), name); err == nil {
		return found
	}
	return name.Text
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
