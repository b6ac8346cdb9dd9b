package server

import (
	"cmp"
	"context"
	"slices"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/dates"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/pgvalue"
	"arrayd/internal/sqlerr"
)

// What a connection may keep. The bytes are those of names, texts and arguments, and are
// counted for statements and for portals apart.
const (
	maxStatements = 2048
	maxPortals    = 128
	maxKeptBytes  = 128 << 20
)

// statement is something that can be run: AFL, SQL, or one of the server's own commands.
// It does not change once prepared.
type statement struct {
	// source is what the positions of its errors refer to.
	source source
	params []param
	// columns is nil if it gives no rows, or if that is not known until it runs.
	columns []afl.Column
	// verb starts its tag if it gives rows. The default is SELECT.
	verb   string
	writes bool
	// indirect marks an EXECUTE or a FETCH. Neither may run another, so nothing runs itself.
	indirect bool
	// rollsBack marks the statements that a transaction still takes after an error.
	rollsBack bool
	// run is nil for the empty statement.
	run func(ctx context.Context, args []array.Value) (result, error)
	// retype prepares AFL again for other types of parameters.
	retype func([]param) (*statement, error)
}

// param is a parameter as the client and the engine each see it.
type param struct {
	oid pgvalue.OID
	typ array.Type
}

// aflPreparer is one of the two ways to make a statement of AFL or SQL, which the engine tells apart.
type aflPreparer func(source, []pgvalue.OID) (*statement, error)

// deferAFL leaves the statement to be checked when it runs, which saves doing so twice.
func (s *pgSession) deferAFL(src source, _ []pgvalue.OID) (*statement, error) {
	if s.readOnly() { // whether it writes must be known first
		return s.prepareAFL(src, nil)
	}
	return &statement{source: src, run: func(ctx context.Context, _ []array.Value) (result, error) {
		return s.asPrimary(ctx, func() (result, error) { return s.engine().Run(ctx, src.text()) })
	}}, nil
}

func (s *pgSession) prepareAFL(src source, declared []pgvalue.OID) (*statement, error) {
	params, err := declareParams(declared)
	if err != nil {
		return nil, err
	}
	st, err := s.prepareTyped(src, params)
	if err != nil {
		return nil, err
	}
	// A numeric takes the type that its place asks for, so long as that is a number.
	params = slices.Clone(st.params)
	for i, p := range params {
		if p.oid == pgvalue.Numeric && !p.typ.IsNumeric() {
			params[i].typ = array.Double
		}
		if item, isList := p.typ.Item(); p.oid == pgvalue.NumericList && (!isList || !item.IsNumeric()) {
			params[i].typ = array.ListOf(array.Double)
		}
	}
	if slices.Equal(params, st.params) {
		return st, nil
	}
	return st.retype(params)
}

func declareParams(declared []pgvalue.OID) ([]param, error) {
	params := make([]param, len(declared))
	for i, oid := range declared {
		info, ok := pgvalue.Lookup(oid)
		if !ok {
			return nil, sqlerr.New(sqlerr.Unsupported, "parameter $%d has PostgreSQL's type %d, for which AFL has none", i+1, oid).
				WithHint("Pass a number, a string, a bool, bytes or a time, or a list of one of these.")
		}
		if oid != pgvalue.Unknown {
			params[i] = param{oid: oid, typ: info.Type}
		}
	}
	return params, nil
}

// completeParams fills in what the client left open from the inferred types, or else as text.
func completeParams(declared []param, inferred []array.Type) []param {
	params := make([]param, max(len(declared), len(inferred)))
	copy(params, declared)
	for i := range params {
		p := &params[i]
		if p.typ == 0 && i < len(inferred) {
			p.typ = inferred[i]
		}
		if p.typ == 0 {
			p.typ = array.String
		}
		if p.oid == 0 {
			p.oid = pgvalue.Of(p.typ)
		}
	}
	return params
}

func (s *pgSession) prepareTyped(src source, declared []param) (*statement, error) {
	types := make([]array.Type, len(declared))
	for i, p := range declared {
		types[i] = p.typ
	}
	mark := s.server.store.Mark()
	prepared, err := s.engine().Prepare(src.text(), types)
	if err != nil {
		return nil, cmp.Or(s.server.store.Confirm(s.ctx, mark), src.locate(err))
	}
	return &statement{
		source: src, params: completeParams(declared, prepared.Params()),
		columns: prepared.Columns(), writes: prepared.Writes(),
		run: func(ctx context.Context, args []array.Value) (result, error) {
			return s.asPrimary(ctx, func() (result, error) { return s.engine().Statement(prepared).Run(ctx, args) })
		},
		retype: func(params []param) (*statement, error) { return s.prepareTyped(src, params) },
	}, nil
}

// argument is a parameter's value as the client sent it.
type argument struct {
	data         string
	null, binary bool
}

func (a argument) read(p param, zone pgtext.Zone) (value array.Value, err error) {
	isTime := p.typ == array.Datetime || p.typ == array.DatetimeTZ // A stream takes the milliseconds of its time from Float.
	switch {
	case a.null:
		return array.Value{Type: p.typ, Null: 1}, nil
	case a.binary:
		if value, err = pgvalue.ParseBinary(p.oid, p.typ, a.data); err == nil && isTime {
			value.Float = float64(pgvalue.Milliseconds(p.oid, a.data))
		}
	default:
		if value, err = zone.Parse(p.typ, a.data); err == nil && isTime {
			value.Float = float64(pgtext.Milliseconds(a.data))
		}
	}
	return value, err
}

// isPeriod reports whether a time is given as a whole month or year, such as 2008-06, which coords can be compared with.
func (a argument) isPeriod(p param) bool {
	_, _, ok := dates.Gregorian.Period(a.data)
	return ok && !a.binary && p.typ == array.Datetime
}

// bind reads the arguments, and returns the statement to run them with. That is another one
// if a numeric or a time turns out not to fit the type that it was taken for.
func (st *statement) bind(args []argument, zone pgtext.Zone) (*statement, []array.Value, error) {
	values, params := make([]array.Value, len(args)), slices.Clone(st.params)
	for i, arg := range args {
		var err error
		values[i], err = arg.read(params[i], zone)
		if params[i].oid == pgvalue.Numeric && st.retype != nil {
			for _, t := range []array.Type{array.Int64, array.Uint64, array.Double} { // a double would round a large integer
				if err != nil {
					params[i].typ = t
					values[i], err = arg.read(params[i], zone)
				}
			}
		}
		if err != nil && st.retype != nil && arg.isPeriod(params[i]) {
			params[i].typ = array.String
			values[i], err = arg.read(params[i], zone)
		}
		if err != nil {
			return nil, nil, sqlerr.New(sqlerr.Code(err), "parameter $%d: %w", i+1, err)
		}
	}
	if slices.Equal(params, st.params) {
		return st, values, nil
	}
	retyped, err := st.retype(params)
	if err != nil {
		return nil, nil, err
	}
	retyped.columns = st.columns // what the client was told, which running will check
	return retyped, values, nil
}

func (s *pgSession) statement(name string) (*statement, error) {
	st, ok := s.statements[name]
	if !ok {
		return nil, sqlerr.New(noSuchStatement, "prepared statement %s does not exist", pgtext.Excerpt(name))
	}
	return st, nil
}

func (st *statement) bytes() int { return len(st.source.whole) }

func (s *pgSession) keepStatement(name string, st *statement) error {
	if name != "" {
		if s.statements[name] != nil {
			return sqlerr.New(duplicateStatement, "prepared statement %s already exists", pgtext.Excerpt(name))
		}
		if err := checkRoom(s.statements, maxStatements, "prepared statements"); err != nil {
			return err
		}
	}
	s.statements[name] = st
	return nil
}

// checkRoom refuses to add to what a connection keeps, once that is at a limit.
func checkRoom[T interface{ bytes() int }](kept map[string]T, limit int, what string) error {
	bytes := 0
	for name, item := range kept {
		bytes += len(name) + item.bytes()
	}
	if len(kept) >= limit || bytes >= maxKeptBytes {
		return sqlerr.New(sqlerr.OverLimit, "a connection may keep %d %s, of %d MiB in all; close some", limit, what, maxKeptBytes>>20)
	}
	return nil
}
