package console

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
)

// maxResultBytes bounds the values in one reply, which is made in memory.
const maxResultBytes = 32 << 20

// result is some of a statement's rows.
type result struct {
	Columns []column `json:"columns"`
	Rows    [][]any  `json:"rows"`
	// More is set if the statement has rows after these.
	More bool `json:"more"`
	// Tag is the server's summary of a statement without columns, such as "INSERT 0 5".
	Tag     string   `json:"tag,omitempty"`
	Notices []string `json:"notices"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

var errEnoughRows = errors.New("enough rows")

// fetch runs a statement and returns its first rows.
func (r *request) fetch(statement string, limit int) (*result, error) {
	return r.fetchAfter(statement, 0, limit)
}

// fetchAfter is fetch for the rows that follow the first few.
func (r *request) fetchAfter(statement string, skipped, limit int) (*result, error) {
	enough := errEnoughRows
	if r.conn.InTransaction() { // which a cancel would spoil
		enough = nil
	}
	rows, err := r.conn.Query(r.Context(), statement)
	if err != nil {
		return nil, err
	}
	res, size := &result{Columns: describeColumns(rows.Columns), Rows: [][]any{}}, 0
	err = rows.Each(func(row connect.Row) error {
		if skipped > 0 {
			skipped--
			return nil
		}
		if res.More = len(res.Rows) == limit || size > maxResultBytes; res.More {
			return enough
		}
		for _, value := range row {
			size += len(value) + len(`"",`)
		}
		res.Rows = append(res.Rows, jsonRow(rows.Columns, row))
		return nil
	})
	if err != nil && !errors.Is(err, errEnoughRows) {
		return nil, err
	}
	if len(res.Columns) == 0 {
		res.Tag = rows.Tag
	}
	res.Notices = r.noticeTexts()
	return res, nil
}

func describeColumns(columns []connect.Column) []column {
	described := make([]column, len(columns))
	for i, c := range columns {
		described[i] = column{Name: c.Name, Type: c.Type.String()}
	}
	return described
}

func jsonRow(columns []connect.Column, row connect.Row) []any {
	values := make([]any, len(row))
	for i, text := range row {
		values[i] = jsonValue(columns[i].Type, text)
	}
	return values
}

// jsonValue makes a string of a number that JSON lacks, such as NaN, or that JavaScript would round.
func jsonValue(t array.Type, text []byte) any {
	const largestExactInteger = 1<<53 - 1
	switch {
	case text == nil:
		return nil
	case t == array.Bool:
		return string(text) == "t"
	case t.IsNumeric():
		number, err := strconv.ParseFloat(string(text), 64)
		isFloat := t == array.Float || t == array.Double
		if err == nil && (math.Abs(number) <= largestExactInteger || isFloat && math.Abs(number) <= math.MaxFloat64) {
			return json.Number(text)
		}
	}
	return string(text)
}
