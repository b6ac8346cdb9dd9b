package server

import (
	"context"

	"arrayd/internal/description"
	"arrayd/internal/lex"
)

// ANALYZE table [, ...]
//
// Drivers send it after making a table. It only checks the names, since every write keeps the statistics current.
func (s *pgSession) parseAnalyze(c *command) *statement {
	var tables []lex.Token
	c.list(func() { tables = append(tables, c.arrayName()) })
	return action("ANALYZE", func(context.Context) error {
		for _, table := range tables {
			if _, err := description.NameOf(s.engine(), table); err != nil {
				return err
			}
		}
		return nil
	})
}
