package server

import (
	"slices"
	"strings"
	"unicode/utf8"

	"arrayd/afl"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// copyClient reads STDIN or STDOUT, and the options that follow. Those that say how to store
// the rows go in load, which is nil where they have no meaning.
func (c *command) copyClient(stream string, load *afl.ArrayLoad) pgcopy.Dialect {
	if c.token.Kind == lex.String || c.token.Is("program") {
		c.fail(sqlerr.At(c.token.Pos, sqlerr.NotAllowed, "COPY cannot use the server's files or programs").
			WithHint(`Use STDIN or STDOUT, as psql's \copy does.`))
	}
	c.expect(stream)
	c.accept("with")
	options := map[string]string{}
	if c.token.Is("(") {
		c.optionalList(func() { c.copyOption(options) })
	} else {
		for c.token.Kind == lex.Name {
			c.copyOption(options)
		}
	}
	if load != nil {
		c.fail(takeLoadOptions(load, options))
	}
	dialect, err := dialectOf(options)
	c.fail(err)
	return dialect
}

// copyOption reads an option in either syntax: (FORMAT csv, NULL 'NA') or CSV NULL AS 'NA'.
func (c *command) copyOption(options map[string]string) {
	at := c.token.Pos
	name, value := c.foldedName(), ""
	switch name {
	case "csv", "binary":
		name, value = "format", name
	case "header":
		value = "on"
		if c.token.Kind == lex.String || c.token.Kind == lex.Integer ||
			c.token.Is("true") || c.token.Is("false") || c.token.Is("on") || c.token.Is("off") || c.token.Is("match") {
			value = c.word()
		}
	case "renumber", "positions", "dense":
	case "format", "delimiter", "null", "quote", "escape", "encoding", "mode", "schema":
		c.accept("as")
		value = c.word()
	default:
		c.fail(sqlerr.At(at, sqlerr.Unsupported, "COPY has no option %s", pgtext.Excerpt(name)).
			WithHint("The options are FORMAT, HEADER, DELIMITER, NULL, QUOTE, ESCAPE, ENCODING, MODE, SCHEMA, RENUMBER, POSITIONS and DENSE."))
	}
	if _, twice := options[name]; twice {
		c.fail(sqlerr.At(at, sqlerr.Syntax, "COPY is given its %s twice", name))
	}
	options[name] = value
}

// takeLoadOptions moves MODE, SCHEMA, RENUMBER and POSITIONS from options to load.
func takeLoadOptions(load *afl.ArrayLoad, options map[string]string) (err error) {
	load.Mode, load.Schema = afl.LoadAppend, options["schema"]
	_, load.Renumber = options["renumber"]
	_, load.Positions = options["positions"]
	if mode, given := options["mode"]; given {
		load.Mode, err = parseLoadMode(mode)
	}
	for _, name := range loadOptions {
		delete(options, name)
	}
	return err
}

var (
	loadOptions = []string{"mode", "schema", "renumber", "positions"}
	loadModes   = map[string]afl.LoadMode{"create": afl.LoadCreate, "append": afl.LoadAppend, "replace": afl.LoadReplace, "update": afl.LoadUpdate}
)

func parseLoadMode(word string) (afl.LoadMode, error) {
	mode, known := loadModes[word]
	if !known {
		return 0, sqlerr.New(sqlerr.BadArgument, "the mode is 'create', 'append', 'replace' or 'update', not %s", pgtext.Excerpt(word))
	}
	return mode, nil
}

var copyFormatNames = map[string]pgcopy.Format{"": pgcopy.Text, "text": pgcopy.Text, "csv": pgcopy.CSV, "binary": pgcopy.Binary, "arrayd": pgcopy.Cells, "arrow": pgcopy.Arrow}

func dialectOf(options map[string]string) (pgcopy.Dialect, error) {
	format, ok := copyFormatNames[strings.ToLower(options["format"])]
	if !ok {
		return pgcopy.Dialect{}, sqlerr.New(sqlerr.BadArgument, "COPY's formats are text, csv, binary and arrow, not %s", pgtext.Excerpt(options["format"]))
	}
	d := pgcopy.NewDialect(format)
	for name, value := range options {
		if err := setCopyOption(&d, name, value); err != nil {
			return d, err
		}
	}
	if _, given := options["escape"]; !given {
		d.Escape = d.Quote
	}
	return d, d.Check()
}

func setCopyOption(d *pgcopy.Dialect, name, value string) (err error) {
	switch {
	case name == "format":
	case slices.Contains(loadOptions, name):
		err = sqlerr.New(sqlerr.Unsupported, "only COPY FROM has the option %s", name)
	case name == "encoding":
		_, err = checkEncoding(value)
	case name == "dense" && d.Format == pgcopy.Arrow:
		d.Dense = true
	case name == "header":
		d.Header, err = parseHeader(value)
	case name == "dense", d.Format.IsBinary(), d.Format == pgcopy.Text && (name == "quote" || name == "escape"):
		err = sqlerr.New(sqlerr.Unsupported, "this format of COPY has no option %s", name)
	case name == "null":
		d.Null = value
	case len(value) != 1 || value[0] >= utf8.RuneSelf:
		err = sqlerr.New(sqlerr.BadArgument, "COPY's %s must be one ASCII character, not %s", name, pgtext.Excerpt(value))
	case name == "delimiter":
		d.Delimiter = value[0]
	case name == "quote":
		d.Quote = value[0]
	default:
		d.Escape = value[0]
	}
	return err
}

func parseHeader(value string) (pgcopy.Header, error) {
	if strings.EqualFold(value, "match") {
		return pgcopy.MatchHeader, nil
	}
	value, err := checkBool(value)
	if value == "on" {
		return pgcopy.AnyHeader, nil
	}
	return pgcopy.NoHeader, err
}
