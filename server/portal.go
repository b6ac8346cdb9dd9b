package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/rows"
)

// allRows is the limit of a client that sets none.
const allRows = math.MaxInt64

// portal is a statement with its arguments and, once started, the rest of its result.
// A cursor is a portal too.
type portal struct {
	statement *statement
	args      []array.Value
	// binary says which columns are sent so. If it is empty, none are.
	binary []bool
	// undescribed means that the client learns of the columns when the portal starts.
	undescribed bool
	// held makes a cursor outlive its transaction.
	held bool
	// number counts the session's portals from 1, so that a rollback can close those that came after its savepoint.
	number int

	// ctx lasts as long as the portal, since a suspended query still runs under it.
	ctx    context.Context
	cancel context.CancelCauseFunc

	result  result
	notices int // how many have been sent
	// stepping is set once rows have been taken a few at a time; rest is those left of a batch.
	stepping   bool
	rest, view chunk.Batch
	exhausted  bool
}

func (s *pgSession) newPortal(st *statement, args []array.Value) *portal {
	client := s.session.Client()
	client.Engine, client.Strict = s.settings.get(chosenEngine), s.strict()
	client.TimeZone, client.LockTimeout = s.settings.zone.Name(), s.settings.duration(lockTimeout)
	s.portalsMade++
	p := &portal{statement: st, args: args, number: s.portalsMade}
	p.ctx, p.cancel = context.WithCancelCause(afl.WithClient(s.ctx, client))
	return p
}

var errPortalClosed = sqlerr.New(noSuchPortal, "the cursor has been closed")

func (p *portal) close() {
	p.cancel(errPortalClosed)
	if p.result != nil {
		p.result.Close()
	}
}

func (p *portal) bytes() int {
	bytes := p.statement.bytes()
	for _, arg := range p.args {
		bytes += len(arg.Text)
	}
	return bytes
}

func (s *pgSession) portal(name string) (*portal, error) {
	p, ok := s.portals[name]
	if !ok {
		return nil, sqlerr.New(noSuchPortal, "portal or cursor %s does not exist", pgtext.Excerpt(name))
	}
	return p, nil
}

// keepPortal closes p if it cannot be kept.
func (s *pgSession) keepPortal(name string, p *portal) (err error) {
	switch {
	case name == "":
		s.closePortal(name)
	case s.portals[name] != nil:
		err = sqlerr.New(duplicatePortal, "portal or cursor %s already exists", pgtext.Excerpt(name))
	default:
		err = checkRoom(s.portals, maxPortals, "portals and cursors")
	}
	if err != nil {
		p.close()
		return err
	}
	s.portals[name] = p
	return nil
}

func (s *pgSession) closePortal(name string) {
	if p, ok := s.portals[name]; ok {
		delete(s.portals, name)
		p.close()
	}
}

// closePortals spares the one that is running, which may be the COMMIT that calls it.
func (s *pgSession) closePortals(doomed func(*portal) bool) {
	for name, p := range s.portals {
		if p != s.running.Load() && doomed(p) {
			s.closePortal(name)
		}
	}
}

func (s *pgSession) closeAllPortals() { s.closePortals(func(*portal) bool { return true }) }

// closeUnheldPortals closes all but the cursors that were declared WITH HOLD.
func (s *pgSession) closeUnheldPortals() { s.closePortals(func(p *portal) bool { return !p.held }) }

// run starts or resumes a portal, and sends at most limit rows.
func (s *pgSession) run(p *portal, limit int64) error {
	if err := s.refreshRole(); err != nil {
		return err
	}
	if err := s.checkNotFailed(p.statement); err != nil {
		return err
	}
	defer s.attend(p)()
	if p.result == nil {
		if err := s.open(p); err != nil {
			return p.explain(err)
		}
	} else if p.result.Columns() == nil {
		return sqlerr.New(sqlerr.NotInState, "the portal has already run")
	}
	s.sendNotices(p)
	if p.result.Columns() == nil {
		s.complete(p.result.Tag())
		return nil
	}
	sent, err := s.sendRows(p, limit)
	s.sendNotices(p)
	switch verb := cmp.Or(p.statement.verb, "SELECT"); {
	case err != nil:
		return p.explain(err)
	case !p.exhausted:
		s.conn.Send(&pgproto3.PortalSuspended{})
	case verb == "SHOW":
		s.complete(verb)
	default:
		s.complete(counted(verb, sent))
	}
	return nil
}

func counted(verb string, n int64) string { return verb + " " + strconv.FormatInt(n, 10) }

func (s *pgSession) complete(tag string) {
	s.conn.Send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
}

// attend lets a cancel, the timeout or the client's going stop p, until done is called.
func (s *pgSession) attend(p *portal) (done func()) {
	metrics, began := s.server.metrics, time.Now()
	var timer *time.Timer
	if timeout := s.settings.duration(statementTimeout); timeout > 0 {
		timer = time.AfterFunc(timeout, func() {
			p.cancel(sqlerr.New(sqlerr.Cancelled, "the statement was cancelled: it passed the statement_timeout of %v", timeout))
		})
	}
	s.lastText = p.statement.source.text()
	s.running.Store(p)
	s.conn.Watch()
	metrics.running.Inc()
	return func() {
		metrics.running.Dec()
		s.conn.Unwatch()
		s.running.Store(nil)
		if timer != nil {
			timer.Stop()
		}
		took := time.Since(began)
		metrics.seconds.Observe(took.Seconds())
		if took >= s.server.options.SlowQuery {
			s.log.Info("slow statement", "seconds", took.Seconds(), "statement", loggable(s.lastText))
		}
	}
}

// open runs the statement as far as its first row.
func (s *pgSession) open(p *portal) error {
	st := p.statement
	if st.writes {
		if err := s.mayWrite(); err != nil {
			return err
		}
	}
	result, err := st.run(p.ctx, p.args)
	if err != nil {
		return err
	}
	p.result = result
	s.noteWritten(result.Written())
	switch columns := result.Columns(); {
	case p.undescribed && columns != nil:
		s.conn.Send(rowDescription(columns, p.binary))
	case !p.undescribed && !lookAlike(columns, st.columns):
		return errColumnsChanged
	}
	return nil
}

func (s *pgSession) mayWrite() error {
	if err := s.session.MayWrite(); err != nil {
		return err
	}
	if err := s.refuseIfFollower(); err != nil {
		return err
	}
	if s.readOnly() {
		return sqlerr.New(sqlerr.ReadOnly, "nothing can be changed in a read-only transaction")
	}
	return nil
}

// lookAlike reports whether a client could not tell two lists of columns apart.
func lookAlike(a, b []afl.Column) bool {
	return slices.EqualFunc(a, b, func(a, b afl.Column) bool { return a.Name == b.Name && rows.OID(a) == rows.OID(b) })
}

// explain gives an error its reason, if the portal was stopped, or its place in the text.
func (p *portal) explain(err error) error {
	if errors.Is(err, context.Canceled) && p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	return p.statement.source.locate(err)
}

func (s *pgSession) sendNotices(p *portal) {
	for _, text := range p.result.Notices()[p.notices:] {
		s.notify(text)
		p.notices++
	}
}

func (s *pgSession) sendRows(p *portal, limit int64) (sent int64, err error) {
	columns := p.result.Columns()
	newEncoder := func() batchEncoder { return rows.NewEncoder(columns, p.binary).Append }
	deliver := func(encoded []byte, cells int) error {
		sent += int64(cells)
		s.server.metrics.rowsSent.Add(float64(cells))
		return cmp.Or(s.conn.Write(encoded), s.passOn(p.result))
	}
	if err := s.passOn(p.result); err != nil {
		return 0, err
	}
	if limit == allRows && !p.stepping && !p.exhausted {
		p.exhausted = true
		err = p.result.Each(newEncoder, deliver)
	} else {
		err = encodeEach(p.take(limit), newEncoder(), deliver)
	}
	return sent, err
}

// take returns an iterator over the next rows, at most limit of them.
func (p *portal) take(limit int64) func() (*chunk.Batch, error) {
	p.stepping = true
	return func() (*chunk.Batch, error) {
		if p.ctx.Err() != nil {
			return nil, context.Cause(p.ctx)
		}
		if limit == 0 || p.exhausted {
			return nil, io.EOF
		}
		for p.rest.Len == 0 {
			b, err := p.result.Next()
			if err != nil {
				p.exhausted = errors.Is(err, io.EOF)
				return nil, err
			}
			p.rest.View(b, 0, b.Len)
		}
		n := int(min(limit, int64(p.rest.Len)))
		limit -= int64(n)
		p.view.View(&p.rest, 0, n)
		p.rest.View(&p.rest, n, p.rest.Len)
		return &p.view, nil
	}
}
