package console

import "arrayd/internal/description"

func init() { register("POST /api/describe", reading, describeQuery) }

// describeQuery gives a query's dimensions and attributes, and the query as AFL that can stand inside another.
func describeQuery(r *request) (any, error) {
	query, err := r.decodeOperand()
	if err != nil {
		return nil, err
	}
	d, err := r.conn.Describe(r.Context(), query)
	return struct {
		description.Description
		Operand string `json:"operand"`
	}{d, query}, err
}
