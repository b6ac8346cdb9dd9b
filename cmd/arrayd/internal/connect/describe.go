package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"arrayd/array"
	"arrayd/internal/description"
	"arrayd/internal/lex"
)

// Describe returns what a query would give, without running it.
func (c *Conn) Describe(ctx context.Context, query string) (description.Description, error) {
	return c.describeOne(ctx, "DESCRIBE QUERY "+lex.QuoteString(query))
}

// Schema returns the schema of a query's result, without running it.
func (c *Conn) Schema(ctx context.Context, query string) (array.Schema, error) {
	d, err := c.Describe(ctx, query)
	return d.Schema(), err
}

// ParseSchema has the server read a schema as a user writes it.
func (c *Conn) ParseSchema(ctx context.Context, text string) (array.Schema, error) {
	if len(lex.Split("("+text+"\n)")) != 1 {
		return array.Schema{}, errors.New("expected a schema such as <v:double>[i=0:9]")
	}
	d, err := c.describeOne(ctx, "DESCRIBE SCHEMA "+lex.QuoteString(text))
	return d.Schema(), err
}

// Arrays describes the stored arrays, in the order of their names.
func (c *Conn) Arrays(ctx context.Context) ([]description.Description, error) {
	return c.describe(ctx, "DESCRIBE ARRAYS")
}

func (c *Conn) describeOne(ctx context.Context, statement string) (description.Description, error) {
	descriptions, err := c.describe(ctx, statement)
	if err != nil {
		return description.Description{}, err
	}
	if len(descriptions) != 1 {
		return description.Description{}, fmt.Errorf("the server answered DESCRIBE with %d rows", len(descriptions))
	}
	return descriptions[0], nil
}

func (c *Conn) describe(ctx context.Context, statement string) ([]description.Description, error) {
	if err := c.CheckRelease(); err != nil {
		return nil, err
	}
	records, err := c.Records(ctx, statement)
	if err != nil {
		return nil, err
	}
	descriptions := make([]description.Description, len(records))
	for i, record := range records {
		if err := json.Unmarshal([]byte(record["description"]), &descriptions[i]); err != nil {
			return nil, fmt.Errorf("cannot read the server's answer to DESCRIBE: %w", err)
		}
	}
	return descriptions, nil
}
