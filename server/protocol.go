package server

import (
	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/pgvalue"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/rows"
	"arrayd/server/internal/wire"
)

// maxQueryText limits the text of a Query or a Parse.
const maxQueryText = 16 << 20

// split cuts what the client sent into statements.
func (s *pgSession) split(text string) ([]source, error) {
	if err := s.refreshRole(); err != nil {
		return nil, err
	}
	if len(text) > maxQueryText {
		return nil, sqlerr.New(sqlerr.OverLimit, "the query has %d bytes; the limit is %d MiB", len(text), maxQueryText>>20).
			WithHint("Send data with COPY.")
	}
	if pgtext.CheckString(text) != nil {
		return nil, sqlerr.New(sqlerr.BadUTF8, "the query is not valid UTF-8")
	}
	var sources []source
	for _, part := range lex.Split(text) {
		sources = append(sources, source{whole: text, start: part.Offset, end: part.Offset + len(part.Text)})
	}
	return sources, nil
}

// query is the simple protocol. It stops at the first error.
func (s *pgSession) query(text string) error {
	delete(s.statements, "")
	s.closePortal("")
	sources, err := s.split(text)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		s.conn.Send(&pgproto3.EmptyQueryResponse{})
	}
	for _, src := range sources {
		st, err := s.prepare(src, nil, s.deferAFL)
		if err != nil {
			return err
		}
		if len(st.params) > 0 {
			return sqlerr.New(sqlerr.NoSuchParameter, "there is no parameter $1")
		}
		p := s.newPortal(st, nil)
		p.undescribed = true
		if err := s.runOnce(p); err != nil {
			return err
		}
	}
	return nil
}

func (s *pgSession) runOnce(p *portal) error {
	defer p.close()
	return s.run(p, allRows)
}

func (s *pgSession) parse(message *pgproto3.Parse) error {
	if message.Name == "" {
		delete(s.statements, "")
	}
	sources, err := s.split(message.Query)
	if err != nil {
		return err
	}
	st := &statement{}
	switch len(sources) {
	case 0:
	case 1:
		if st, err = s.prepare(sources[0], message.ParameterOIDs, s.prepareAFL); err != nil {
			return err
		}
	default:
		return sources[1].locate(sqlerr.At(0, sqlerr.Syntax, "a prepared statement cannot hold several statements"))
	}
	if err := s.keepStatement(message.Name, st); err != nil {
		return err
	}
	s.conn.Send(&pgproto3.ParseComplete{})
	return nil
}

func (s *pgSession) bind(message *pgproto3.Bind) error {
	st, err := s.statement(message.PreparedStatement)
	if err != nil {
		return err
	}
	if err := s.checkNotFailed(st); err != nil {
		return err
	}
	if len(message.Parameters) != len(st.params) {
		return sqlerr.New(wire.ProtocolViolation, "the statement has %d parameters, but Bind gives %d", len(st.params), len(message.Parameters))
	}
	binaryArgs, err := expandFormats(message.ParameterFormatCodes, len(st.params), "parameters")
	if err != nil {
		return err
	}
	var binaryColumns []bool
	if st.columns != nil {
		if binaryColumns, err = expandFormats(message.ResultFormatCodes, len(st.columns), "columns"); err != nil {
			return err
		}
	}
	args := make([]argument, len(st.params))
	for i, data := range message.Parameters {
		args[i] = argument{data: string(data), null: data == nil, binary: binaryArgs[i]}
	}
	st, values, err := st.bind(args, s.settings.zone)
	if err != nil {
		return err
	}
	p := s.newPortal(st, values)
	p.binary = binaryColumns
	if err := s.keepPortal(message.DestinationPortal, p); err != nil {
		return err
	}
	s.conn.Send(&pgproto3.BindComplete{})
	return nil
}

// expandFormats says which of n values are binary. No code means none, and one stands for all.
func expandFormats(codes []int16, n int, what string) ([]bool, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, sqlerr.New(wire.ProtocolViolation, "Bind gives %d formats for %d %s", len(codes), n, what)
	}
	for _, code := range codes {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, sqlerr.New(wire.ProtocolViolation, "there is no format %d; 0 is text and 1 is binary", code)
		}
	}
	isBinary := make([]bool, n)
	for i := range isBinary {
		isBinary[i] = len(codes) > 0 && codes[i%len(codes)] == pgproto3.BinaryFormat
	}
	return isBinary, nil
}

func (s *pgSession) describe(message *pgproto3.Describe) error {
	switch message.ObjectType {
	case 'S':
		st, err := s.statement(message.Name)
		if err != nil {
			return err
		}
		oids := make([]pgvalue.OID, len(st.params))
		for i, param := range st.params {
			oids[i] = param.oid
		}
		s.conn.Send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		s.conn.Send(rowDescription(st.columns, nil))
	case 'P':
		p, err := s.portal(message.Name)
		if err != nil {
			return err
		}
		s.conn.Send(rowDescription(p.statement.columns, p.binary))
	default:
		return sqlerr.New(wire.ProtocolViolation, "Describe takes S or P, not %q", message.ObjectType)
	}
	return nil
}

// rowDescription leaves each column's table at 0, or drivers would look it up.
func rowDescription(columns []afl.Column, isBinary []bool) pgproto3.BackendMessage {
	if columns == nil {
		return &pgproto3.NoData{}
	}
	fields := make([]pgproto3.FieldDescription, len(columns))
	for c, column := range columns {
		oid := rows.OID(column)
		info, _ := pgvalue.Lookup(oid)
		fields[c] = pgproto3.FieldDescription{
			Name: pgtext.AppendString(nil, column.Name), DataTypeOID: oid, DataTypeSize: info.Size, TypeModifier: -1,
		}
		if len(isBinary) > 0 && isBinary[c] {
			fields[c].Format = pgproto3.BinaryFormat
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

func (s *pgSession) execute(message *pgproto3.Execute) error {
	p, err := s.portal(message.Portal)
	if err != nil {
		return err
	}
	if p.statement.run == nil {
		s.conn.Send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	limit := int64(int32(message.MaxRows))
	if limit <= 0 {
		limit = allRows
	}
	if err = s.run(p, limit); err != nil {
		s.closePortal(message.Portal)
	}
	return err
}

func (s *pgSession) close(message *pgproto3.Close) error {
	switch message.ObjectType {
	case 'S':
		delete(s.statements, message.Name)
	case 'P':
		s.closePortal(message.Name)
	default:
		return sqlerr.New(wire.ProtocolViolation, "Close takes S or P, not %q", message.ObjectType)
	}
	s.conn.Send(&pgproto3.CloseComplete{})
	return nil
}
