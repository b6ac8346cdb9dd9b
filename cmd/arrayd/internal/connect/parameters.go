package connect

import "context"

// QueryWith runs a statement with a small result, whose parameters are given as text.
func (c *Conn) QueryWith(ctx context.Context, statement string, parameters [][]byte) ([]Column, []Row, error) {
	reader := c.ExecParams(ctx, statement, parameters, nil, nil, nil)
	columns := columnsOf(reader.FieldDescriptions())
	result := reader.Read()
	return columns, result.Rows, result.Err
}
