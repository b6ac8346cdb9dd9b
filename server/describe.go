package server

import (
	"context"
	"encoding/json"

	"arrayd/internal/description"
)

// DESCRIBE {QUERY 'text' | SCHEMA 'text' | ARRAYS}
//
// arrayd's own commands send it. Each row is a [description.Description] in JSON.
func (s *pgSession) parseDescribe(c *command) *statement {
	if c.accept("arrays") {
		return describing(func(context.Context) (all []description.Description, err error) {
			for _, a := range s.engine().Arrays() {
				d := description.New(a.Schema)
				d.Name = a.Name
				all = append(all, d)
			}
			return all, nil
		})
	}
	describe := description.OfSchema
	if !c.accept("schema") {
		c.expect("query")
		describe = description.OfQuery
	}
	text := c.text()
	st := describing(func(ctx context.Context) ([]description.Description, error) {
		d, err := describe(ctx, s.engine(), text)
		return []description.Description{d}, err
	})
	st.source = unplaced(text) // an error's position is within the string, not the statement
	return st
}

// describing returns a statement that gives a row for each description.
func describing(describe func(context.Context) ([]description.Description, error)) *statement {
	return listing("SELECT", textColumns("description"), func(ctx context.Context) (rows [][]any, err error) {
		descriptions, err := describe(ctx)
		if err != nil {
			return nil, err
		}
		for _, d := range descriptions {
			encoded, err := json.Marshal(d)
			if err != nil {
				return nil, err
			}
			rows = append(rows, []any{string(encoded)})
		}
		return rows, nil
	})
}
