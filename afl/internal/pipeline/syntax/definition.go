package syntax

import (
	"strings"

	"arrayd/internal/lex"
)

// Definition is a statement that creates, alters or drops a stream, a view or a transform.
type Definition struct {
	// Verb is create, alter or drop, and Kind is stream, view or transform.
	Verb, Kind string
	Name       *Name
	// Body is a stream's attributes as a [Schema], the [Name] after like, or the expression after as.
	Body Node
	// Options have their names in lower case. A name may come twice.
	Options []Keyword
	Cascade bool
	// OrReplace and IfNotExists say what create does if the name is taken, and IfExists what drop does if it is not.
	OrReplace, IfNotExists, IfExists bool
	At                               int
}

// Values is INSERT INTO stream [(attribute, ...)] VALUES (expression, ...), ....
type Values struct {
	Stream *Name
	// Columns is nil if none are listed.
	Columns []Node
	Rows    []*List
	At      int
}

// Pos implements [Node].
func (n *Definition) Pos() int { return n.At }

// Pos implements [Node].
func (n *Values) Pos() int { return n.At }

func (n *Definition) String() string { return text(n) }
func (n *Values) String() string     { return text(n) }

// Title returns the words that start the statement, such as create continuous view.
func (n *Definition) Title() string {
	if n.Kind == "stream" {
		return n.Verb + " stream"
	}
	return n.Verb + " continuous " + n.Kind
}

func (p *parser) atDefinition() bool {
	if p.token.Is("create") && p.ahead.Is("or") {
		return true
	}
	return (p.token.Is("create") || p.token.Is("alter") || p.token.Is("drop")) && (p.ahead.Is("stream") || p.ahead.Is("continuous"))
}

// definition = "create" "stream" name (schema | "like" name) [options] | "alter" "stream" name ("add" schema | options)
// | "create" "continuous" "view" name [options] "as" argument | "alter" "continuous" "view" name options
// | "create" "continuous" "transform" name [options] "as" argument | "drop" kind name ["cascade"]
//
// "or" "replace" may follow "create". Before the name may come "if" "not" "exists", or in a drop "if" "exists".
func (p *parser) definition() Node {
	verb := p.next()
	d := &Definition{Verb: strings.ToLower(verb.Text), Kind: "stream", At: verb.Pos}
	if d.OrReplace = p.accept("or"); d.OrReplace {
		p.expect("replace")
	}
	if !p.accept("stream") {
		if !p.accept("continuous") {
			panic(p.unexpected(`"stream" or "continuous"`))
		}
		if !p.token.Is("view") && (!p.token.Is("transform") || d.Verb == "alter") {
			panic(p.unexpected(`"view" or, unless it is altered, "transform"`))
		}
		d.Kind = strings.ToLower(p.next().Text)
	}
	d.IfNotExists = d.Verb == "create" && !d.OrReplace && p.ifNotExists()
	d.IfExists = d.Verb == "drop" && p.ifExists()
	d.Name = p.plainName("the " + d.Kind + "'s name")
	switch {
	case d.Verb == "drop":
		d.Cascade = p.accept("cascade")
	case d.Verb == "alter" && d.Kind == "stream" && !p.token.Is("with"):
		if !p.accept("add") {
			panic(p.unexpected(`"add" or "with"`))
		}
		d.Body = p.schema()
	case d.Verb == "alter":
		if d.Options = p.options(); d.Options == nil {
			panic(p.unexpected(`"with"`))
		}
	case d.Kind == "stream":
		if p.accept("like") {
			d.Body = p.plainName("an array or a stream")
		} else {
			d.Body = p.schema()
		}
		d.Options = p.options()
	default:
		d.Options = p.options()
		p.expect("as")
		d.Body = p.argument()
	}
	return d
}

func (p *parser) plainName(what string) *Name {
	n := &Name{At: p.token.Pos, Quoted: p.token.Kind == lex.QuotedName}
	n.Name = p.name(what)
	return n
}

// options = "with" "(" name "=" expression {"," name "=" expression} ")"
func (p *parser) options() (options []Keyword) {
	if !p.accept("with") {
		return nil
	}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		option := Keyword{At: p.token.Pos}
		option.Name = strings.ToLower(p.name("an option's name"))
		p.expect("=")
		option.Value = p.expression(precOr)
		options = append(options, option)
	}
	p.closeList()
	return options
}

// values = "insert" "into" name ["(" name {"," name} ")"] "values" row {"," row}
func (p *parser) values() Node {
	v := &Values{At: p.next().Pos}
	p.expect("into")
	v.Stream = p.plainName("a stream's name")
	if p.token.Is("(") {
		v.Columns = p.row(func() Node { return p.plainName("an attribute's name") }).Items
	}
	p.expect("values")
	for more := true; more; more = p.accept(",") {
		v.Rows = append(v.Rows, p.row(func() Node { return p.expression(precOr) }))
	}
	return v
}

// row = "(" item {"," item} ")"
func (p *parser) row(item func() Node) *List {
	row := &List{At: p.token.Pos}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		row.Items = append(row.Items, item())
	}
	p.closeList()
	return row
}

func (n *Definition) print(p *printer) {
	switch {
	case n.OrReplace:
		p.write("create or replace", strings.TrimPrefix(n.Title(), n.Verb), " ")
	case n.IfNotExists:
		p.write(n.Title(), " if not exists ")
	case n.IfExists:
		p.write(n.Title(), " if exists ")
	default:
		p.write(n.Title(), " ")
	}
	n.Name.print(p)
	if n.Kind == "stream" && n.Body != nil {
		if _, like := n.Body.(*Name); like {
			p.write(" like")
		} else if n.Verb == "alter" {
			p.write(" add")
		}
		p.write(" ")
		n.Body.print(p)
	}
	if len(n.Options) > 0 {
		p.write(" with (")
		for i, option := range n.Options {
			p.separate(i, ", ")
			p.write(lex.QuoteName(option.Name), " = ")
			p.operand(option.Value, precOr)
		}
		p.write(")")
	}
	if n.Kind != "stream" && n.Body != nil {
		p.write(" as ")
		n.Body.print(p)
	}
	if n.Cascade {
		p.write(" cascade")
	}
}

func (n *Values) print(p *printer) {
	p.write("insert into ")
	n.Stream.print(p)
	if n.Columns != nil {
		p.write(" ")
		(&List{Items: n.Columns}).print(p)
	}
	p.write(" values ")
	for i, row := range n.Rows {
		p.separate(i, ", ")
		row.print(p)
	}
}
