package server

import (
	"context"
	"strings"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/formats/pgvalue"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// commandFor takes the opening words of one of the server's own commands, and returns the
// function that reads the rest. It returns nil for a statement of the engine, in AFL or in SQL.
func (s *pgSession) commandFor(c *command) func(*command) *statement {
	first := c.next()
	if first.Kind != lex.Name {
		return nil
	}
	switch word := strings.ToLower(first.Text); {
	case word == "copy":
		return s.parseCopy
	case c.token.Is("("): // an operator, such as show(A)
	case word == "begin":
		return s.parseBegin
	case word == "start" && c.accept("transaction"):
		return s.parseStart
	case word == "commit", word == "end":
		return s.parseCommit
	case word == "rollback", word == "abort":
		return s.parseRollback
	case word == "savepoint":
		return s.parseSavepoint
	case word == "release":
		return s.parseRelease
	case word == "set":
		return s.parseSet
	case word == "reset":
		return s.parseReset
	case word == "show" && c.accept("users"):
		return s.parseShowUsers
	case word == "show" && c.accept("status"):
		return s.parseShowStatus
	case word == "show":
		return s.parseShow
	case word == "discard":
		return s.parseDiscard
	case word == "unlisten":
		return parseUnlisten
	case word == "prepare":
		return s.parsePrepare
	case word == "execute":
		return s.parseExecute
	case word == "deallocate":
		return s.parseDeallocate
	case word == "declare":
		return s.parseDeclare
	case word == "fetch":
		return s.parseFetch
	case word == "move":
		return s.parseMove
	case word == "close":
		return s.parseClose
	case word == "create" && c.accept("user"):
		return s.parseCreateUser
	case word == "alter" && c.accept("user"):
		return s.parseAlterUser
	case word == "drop" && c.accept("user"):
		return s.parseDropUser
	case word == "promote" && c.token.Kind == lex.EOF:
		return s.parsePromote
	case word == "backup":
		return s.parseBackup
	case word == "check" && c.accept("database"):
		return s.parseCheck
	case word == "describe" && (c.token.Is("query") || c.token.Is("schema") || c.token.Is("arrays")):
		return s.parseDescribe
	case c.token.Is("as") || !c.atName(): // an array that is named like the words below
	case word == "analyze":
		return s.parseAnalyze
	case absentCommands[word] != "":
		return func(c *command) *statement {
			c.fail(sqlerr.At(first.Pos, sqlerr.Unsupported, "%s is not supported", strings.ToUpper(word)).WithHint(absentCommands[word]))
			return nil
		}
	}
	return nil
}

// absentCommands says what to do in place of each of these statements of PostgreSQL.
var absentCommands = map[string]string{
	"grant":   "An account has one role, which ALTER USER sets.",
	"revoke":  "An account has one role, which ALTER USER sets.",
	"comment": "A table's comment is its schema in AFL.",
	"vacuum":  "remove_versions frees the space of old versions.",
	"refresh": "The server keeps a continuous view current.",
	"listen":  "COPY (subscribe(V)) TO STDOUT follows a continuous view as it changes.",
}

// prepare reads one statement.
func (s *pgSession) prepare(src source, declared []pgvalue.OID, prepareAFL aflPreparer) (*statement, error) {
	s.lastText = src.text()
	if s.hasFailed() && !newCommand(src, nil).accept("rollback", "abort", "commit", "end") {
		return nil, errFailedTransaction
	}
	if st, err := s.prepareSettingCalls(src, declared); st != nil || err != nil {
		return st, err
	}
	c := newCommand(src, declared)
	parse := s.commandFor(c)
	if parse == nil {
		return prepareAFL(src, declared)
	}
	st := parse(c)
	if c.token.Kind != lex.EOF {
		c.unexpected("the end of the statement")
	}
	if c.err != nil {
		return nil, src.locate(c.err)
	}
	if st.source.whole == "" {
		st.source = src
	}
	return st, nil
}

// prepareInner reads the statement inside a PREPARE, a DECLARE or a COPY. Commands do not nest.
func (s *pgSession) prepareInner(c *command, src source, declared []pgvalue.OID) *statement {
	if c.err != nil {
		return nil
	}
	if s.commandFor(newCommand(src, nil)) != nil {
		c.fail(src.locate(sqlerr.At(0, sqlerr.Syntax, "expected AFL or SQL here")))
		return nil
	}
	st, err := s.prepare(src, declared, s.prepareAFL)
	c.fail(err)
	return st
}

// prepareQuery is [pgSession.prepareInner] for a statement that must give rows.
func (s *pgSession) prepareQuery(c *command, src source, declared []pgvalue.OID) *statement {
	query := s.prepareInner(c, src, declared)
	if c.err == nil && query.columns == nil {
		c.fail(src.locate(sqlerr.At(0, sqlerr.Unsupported, "this statement gives no cells")))
	}
	return query
}

// command reads the tokens of one of the server's own commands. After the first error it
// stays at the end of the text, so a parsing function need not check each step: what it
// returns is then thrown away.
type command struct {
	source source
	// declared is the types that the client gave for the parameters.
	declared []pgvalue.OID
	scanner  *lex.Scanner
	token    lex.Token
	err      error
}

func newCommand(src source, declared []pgvalue.OID) *command {
	c := &command{source: src, declared: declared, scanner: lex.NewScanner(src.text())}
	c.next()
	return c
}

// next takes the current token.
func (c *command) next() lex.Token {
	taken := c.token
	if c.err == nil {
		var err error
		c.token, err = c.scanner.Next()
		c.fail(err)
	}
	return taken
}

// fail does nothing if err is nil.
func (c *command) fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.token = err, lex.Token{}
	}
}

// unexpected does not quote the token, which may be a password in the wrong place.
func (c *command) unexpected(wanted string) {
	c.fail(sqlerr.At(c.token.Pos, sqlerr.Syntax, "syntax error: expected %s", wanted))
}

// accept takes the current token if it is any of the given words or symbols.
func (c *command) accept(choices ...string) bool {
	for _, choice := range choices {
		if c.token.Is(choice) {
			c.next()
			return true
		}
	}
	return false
}

// expect takes the given words or symbols, in order.
func (c *command) expect(words ...string) {
	for _, word := range words {
		if !c.accept(word) {
			c.unexpected(strings.ToUpper(word))
		}
	}
}

func (c *command) atName() bool { return c.token.Kind == lex.Name || c.token.Kind == lex.QuotedName }

// name takes the name of an array, a column or a user, whose case matters.
func (c *command) name() string {
	if !c.atName() || c.token.Text == "" {
		c.unexpected("a name")
	}
	return c.next().Text
}

// foldedName takes a name as SQL does: in lower case, unless it is quoted.
func (c *command) foldedName() string {
	if c.token.Kind == lex.Name {
		return strings.ToLower(c.name())
	}
	return c.name()
}

func (c *command) text() string {
	if c.token.Kind != lex.String {
		c.unexpected("a string in single quotes")
	}
	return c.next().Text
}

// word takes a name, a string or a signed number, as text.
func (c *command) word() string {
	sign := ""
	if c.token.Is("-") || c.token.Is("+") {
		sign = c.next().Text
	}
	if kind := c.token.Kind; kind == lex.EOF || kind == lex.Symbol || kind == lex.Param {
		c.unexpected("a value")
	}
	return sign + c.next().Text
}

// list calls item for each item of a list with commas.
func (c *command) list(item func()) {
	const longest = 1 << 16
	for count := 0; count == 0 || c.accept(","); count++ {
		if count == longest {
			c.fail(sqlerr.At(c.token.Pos, sqlerr.OverLimit, "a list may have %d items", longest))
		}
		item()
	}
}

// optionalList is list within parentheses, which may be empty or left out.
func (c *command) optionalList(item func()) {
	if c.accept("(") && !c.accept(")") {
		c.list(item)
		c.expect(")")
	}
}

// typeName takes PostgreSQL's name for a type, which may have several words.
func (c *command) typeName() array.Type {
	const mostWords = 4 // timestamp with time zone
	at := c.token.Pos
	name := c.name()
	for words := 1; words < mostWords && c.token.Kind == lex.Name; words++ {
		name += " " + c.next().Text
	}
	t, ok := pgtext.TypeByName(name)
	if !ok {
		c.fail(sqlerr.At(at, sqlerr.NoSuchObject, "PostgreSQL's type %s is not supported", pgtext.Excerpt(name)))
	}
	return t
}

// rest takes all that is left.
func (c *command) rest() source {
	if c.token.Kind == lex.EOF {
		c.unexpected("a statement")
	}
	from := c.token.Pos
	c.token = lex.Token{}
	return c.source.part(from, len(c.source.text()))
}

// enclosed takes all up to the parenthesis that closes the one just taken.
func (c *command) enclosed() source {
	from, to := c.token.Pos, c.token.Pos
	c.scanner.AdoptLanguage(from)
	for depth := 0; c.token.Kind != lex.EOF && (depth > 0 || !c.token.Is(")")); to = c.next().End {
		if c.token.Is("(") {
			depth++
		} else if c.token.Is(")") {
			depth--
		}
	}
	c.scanner.AdoptLanguage(c.token.Pos) // no statement starts there, so the rest is scanned as AFL again
	c.expect(")")
	return c.source.part(from, to)
}

// action returns a statement that does something and gives no rows.
func action(tag string, do func(context.Context) error) *statement {
	return &statement{run: func(ctx context.Context, _ []array.Value) (result, error) {
		return &answer{tag: tag}, do(ctx)
	}}
}

// noAction returns a statement that clients send, and that has nothing to do here.
func noAction(tag string) *statement {
	return action(tag, func(context.Context) error { return nil })
}

// listing returns a statement that gives a few rows, as [table] takes them.
func listing(verb string, columns []afl.Column, list func(context.Context) ([][]any, error)) *statement {
	return &statement{verb: verb, columns: columns, run: func(ctx context.Context, _ []array.Value) (result, error) {
		rows, err := list(ctx)
		return table(columns, rows), err
	}}
}
