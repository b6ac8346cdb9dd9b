package expr

import (
	"errors"
	"slices"
	"testing"
	"time"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// testScope has columns named for their types, and infers parameters as a statement being described does.
type testScope struct {
	columns []Column
	params  map[int]array.Type
	notices []string
	zone    pgtext.Zone
}

func newScope() *testScope {
	return &testScope{params: map[int]array.Type{}, columns: []Column{
		{Name: "i", Type: array.Int64},
		{Name: "n", Type: array.Int64, Nullable: true},
		{Name: "d", Type: array.Double, Nullable: true},
		{Name: "s", Type: array.String, Nullable: true},
		{Name: "b", Type: array.Bool, Nullable: true},
		{Name: "i8", Type: array.Int8, Nullable: true},
		{Name: "u64", Type: array.Uint64, Nullable: true},
		{Name: "f", Type: array.Float, Nullable: true},
		{Name: "t", Type: array.Datetime, Nullable: true},
		{Name: "chr", Type: array.Int64, Labels: array.NewLabels(map[int64]string{0: "chr1", 1: "chr2", 2: "chrM"})},
	}}
}

func (s *testScope) Column(name *syntax.Name) (Column, error) {
	i := slices.IndexFunc(s.columns, func(c Column) bool { return c.Name == name.Name })
	if i < 0 {
		return Column{}, sqlerr.New(sqlerr.NoSuchColumn, "no column %s", name)
	}
	column := s.columns[i]
	column.Index = i
	return column, nil
}

func (s *testScope) Param(p *syntax.Param, want array.Type) (array.Value, bool, error) {
	if s.params[p.Number] == 0 {
		s.params[p.Number] = decided(want, array.String)
	}
	return array.Value{Type: s.params[p.Number]}, false, nil
}

func (*testScope) HasLabel(string, int64) (has, known bool) { return false, false }

func (s *testScope) Notice(text string) { s.notices = append(s.notices, text) }

func (s *testScope) TimeZone() pgtext.Zone { return s.zone }
func (s *testScope) Catalogue(int, string) (*pgcatalog.Catalogue, error) {
	return nil, errors.ErrUnsupported
}

func (s *testScope) Impure(*syntax.Call, bool) error { return nil }

func (s *testScope) IsOperator(name string) bool { return name == "build" }

// Ask answers as if every query had the one cell 7.
func (s *testScope) Ask(_ syntax.Node, question Question) (Answer, error) {
	if question == AnyCell {
		return Answer{Known: true, Len: 1, Values: chunk.Vector{Type: array.Bool, Ints: []int64{1}}}, nil
	}
	return Answer{Known: true, Len: 1, Values: chunk.Vector{Type: array.Int64, Ints: []int64{7}}}, nil
}

func (s *testScope) Now() time.Time { return time.Unix(86400, 0).In(time.FixedZone("", 3600)) }

func (s *testScope) Array(name string) (array.Schema, []int64, []int64, error) {
	dims := []array.Dimension{{Name: "x", Low: 1, High: 10}, {Name: "y", High: array.MaxCoordinate}}
	if name == "A" {
		return array.Schema{Dims: dims}, []int64{2, 3}, []int64{8, 9}, nil
	}
	return array.Schema{Dims: dims[:1]}, nil, nil, nil
}

func (s *testScope) bind(text string) (*Expr, error) {
	node, err := syntax.ParseExpression(text)
	if err != nil {
		return nil, err
	}
	return Bind(node, s, 0)
}

func mustBind(t testing.TB, text string) *Expr {
	t.Helper()
	e, err := newScope().bind(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return e
}
