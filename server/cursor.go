package server

import (
	"context"
	"errors"
	"io"
	"strconv"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// DECLARE name [INSENSITIVE] [NO SCROLL] CURSOR [{WITH | WITHOUT} HOLD] FOR query
func (s *pgSession) parseDeclare(c *command) *statement {
	name := c.foldedName()
	c.accept("insensitive", "asensitive")
	if c.token.Is("scroll") || c.token.Is("binary") {
		c.fail(sqlerr.At(c.token.Pos, sqlerr.Unsupported, "a cursor can be neither SCROLL nor BINARY"))
	}
	if c.accept("no") {
		c.expect("scroll")
	}
	c.expect("cursor")
	held := c.token.Is("with")
	if c.accept("with", "without") {
		c.expect("hold")
	}
	c.expect("for")
	query := s.prepareQuery(c, c.rest(), c.declared)
	if c.err != nil {
		return nil
	}
	return &statement{params: query.params, run: func(ctx context.Context, args []array.Value) (result, error) {
		return &answer{tag: "DECLARE CURSOR"}, s.declare(ctx, name, held, query, args)
	}}
}

// declare starts the query at once, so that the cursor reads the commit of this moment.
func (s *pgSession) declare(ctx context.Context, name string, held bool, query *statement, args []array.Value) error {
	if err := s.needTransaction("a cursor without HOLD"); err != nil && !held {
		return err
	}
	cursor := s.newPortal(query, args)
	cursor.held = held
	if err := s.keepPortal(name, cursor); err != nil {
		return err
	}
	defer cursor.stopWith(ctx)()
	if err := s.open(cursor); err != nil {
		defer s.closePortal(name)
		return cursor.explain(err)
	}
	return nil
}

// stopWith lets the cancelling of a statement stop the cursor that it works on, until release is called.
func (p *portal) stopWith(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { p.cancel(context.Cause(ctx)) })
}

// stride reads [NEXT | [FORWARD] [count | ALL]] [FROM | IN] name.
func (c *command) stride() (name string, count int64) {
	count = 1
	at := c.token.Pos
	if c.accept("prior", "first", "last", "absolute", "relative", "backward", "-") {
		c.fail(sqlerr.At(at, sqlerr.Unsupported, "a cursor only goes forward"))
	}
	c.accept("next", "forward")
	if c.accept("all") {
		count = allRows
	} else if c.token.Kind == lex.Integer {
		count, _ = strconv.ParseInt(c.next().Text, 10, 64) // too many is all
	}
	c.accept("from", "in")
	return c.foldedName(), count
}

// advance returns an iterator over a cursor's next rows, for a statement that runs under ctx.
func (s *pgSession) advance(ctx context.Context, name string, count int64) (*portal, func() (*chunk.Batch, error), error) {
	cursor, err := s.portal(name)
	if err != nil {
		return nil, nil, err
	}
	if cursor.statement.columns == nil || cursor.statement.indirect {
		return nil, nil, sqlerr.New(sqlerr.NotInState, "portal %q is not a cursor", name)
	}
	if cursor.result == nil {
		if err := s.open(cursor); err != nil {
			s.closePortal(name)
			return nil, nil, err
		}
	}
	take := cursor.take(count)
	return cursor, func() (*chunk.Batch, error) {
		defer cursor.stopWith(ctx)()
		b, err := take()
		s.sendNotices(cursor)
		if err != nil && !errors.Is(err, io.EOF) {
			err = locatedError{error: cursor.explain(err)} // its position is in a text sent earlier
			cursor.cancel(err)
			cursor.close()
		}
		return b, err
	}, nil
}

func (s *pgSession) parseFetch(c *command) *statement {
	name, count := c.stride()
	cursor, err := s.portal(name)
	c.fail(err)
	if c.err != nil {
		return nil
	}
	return &statement{verb: "FETCH", columns: cursor.statement.columns, indirect: true, run: func(ctx context.Context, _ []array.Value) (result, error) {
		cursor, next, err := s.advance(ctx, name, count)
		if err != nil {
			return nil, err
		}
		return &answer{columns: cursor.result.Columns(), next: next}, nil
	}}
}

func (s *pgSession) parseMove(c *command) *statement {
	name, count := c.stride()
	return &statement{run: func(ctx context.Context, _ []array.Value) (result, error) {
		_, next, err := s.advance(ctx, name, count)
		var moved int64
		for err == nil {
			var b *chunk.Batch
			if b, err = next(); err == nil {
				moved += int64(b.Len)
			}
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		return &answer{tag: counted("MOVE", moved)}, nil
	}}
}

func (s *pgSession) parseClose(c *command) *statement {
	if c.accept("all") {
		return action("CLOSE CURSOR ALL", func(context.Context) error {
			s.closeAllPortals()
			return nil
		})
	}
	name := c.foldedName()
	return action("CLOSE CURSOR", func(context.Context) error {
		_, err := s.portal(name)
		s.closePortal(name)
		return err
	})
}
