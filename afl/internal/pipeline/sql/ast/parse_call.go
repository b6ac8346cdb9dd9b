package ast

import "arrayd/internal/lex"

// call = name "(" ["*" | ["distinct" | "all"] argument {"," argument} [orderBy]] ")"
// ["within" "group" "(" orderBy ")"] ["filter" "(" "where" expression ")"] ["over" (name | window)]
func (p *parser) call(schema, name Name, at At) *Call {
	c := &Call{Schema: schema.Folded(), Name: name.Folded(), At: at}
	p.expect("(")
	if star := p.here(); p.accept("*") {
		c.Args = []Expr{&Star{At: star}}
	} else if !p.at(")") {
		c.Distinct = !p.accept("all") && p.accept("distinct")
		c.Args = list(p, p.argument)
		c.OrderBy = p.orderBy()
	}
	p.closeList()
	if c.OrderBy == nil && p.accept("within", "group", "(") {
		c.WithinGroup, c.OrderBy = true, p.orderBy()
		p.expect(")")
	}
	if p.accept("filter", "(", "where") {
		c.Filter = p.expr()
		p.expect(")")
	}
	if p.at("over", "(") || p.at("over") && isName(p.peek(1)) {
		p.next()
		c.Over = p.windowOrName()
	}
	return c
}

func (p *parser) argument() Expr {
	p.refuse("variadic")
	if p.peek(1).Is("=>") || p.peek(1).Is(":") {
		panic(Unsupported(p.here(), "an argument by name"))
	}
	return p.expr()
}

func (p *parser) windowOrName() *Window {
	if p.at("(") {
		return p.window()
	}
	return &Window{At: p.here(), Base: p.name("a window")}
}

func (p *parser) namedWindow() *Window {
	name := p.name("a name for the window")
	p.expect("as")
	w := p.window()
	w.Name = name
	return w
}

// window = "(" [name] ["partition" "by" expression {"," expression}] [orderBy] [frame] ")"
func (p *parser) window() *Window {
	w := &Window{At: p.here()}
	p.expect("(")
	if isName(p.token) && !p.atAny("partition", "rows", "range", "groups") {
		w.Base = p.name("a window")
	}
	if p.accept("partition", "by") {
		w.PartitionBy = list(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	if p.atAny("rows", "range", "groups") {
		w.Frame = p.frame()
	}
	p.expect(")")
	return w
}

// frame = ("rows" | "range" | "groups") (bound | "between" bound "and" bound)
func (p *parser) frame() *Frame {
	f := &Frame{At: p.here(), Unit: p.word()}
	between := p.accept("between")
	f.From = p.bound()
	if between {
		p.expect("and")
		f.To = p.bound()
	}
	p.accept("exclude", "no", "others")
	p.refuse("exclude")
	return f
}

// bound = "current" "row" | ("unbounded" | expression) ("preceding" | "following")
func (p *parser) bound() (b Bound) {
	if p.accept("current", "row") {
		return b
	}
	if !p.accept("unbounded") {
		b.Offset = p.expr()
	}
	switch {
	case p.accept("preceding"):
		b.Side = -1
	case p.accept("following"):
		b.Side = 1
	default:
		panic(p.unexpected(`"PRECEDING" or "FOLLOWING"`))
	}
	return b
}

// bareFunctions are called without parentheses.
var bareFunctions = wordSet(`current_catalog current_date current_role current_schema current_time current_timestamp current_user
	localtime localtimestamp session_user user`)

// special parses a function that has a syntax of its own, or returns nil.
func (p *parser) special() Expr {
	if p.token.Kind != lex.Name {
		return nil
	}
	c := &Call{Name: Fold(p.token.Text), At: p.here()}
	switch {
	case bareFunctions[c.Name]:
		if name := p.label("a function"); p.at("(") {
			return p.call(Name{}, name, c.At)
		}
		return c
	case p.accept("cast", "("):
		x := p.expr()
		p.expect("as")
		cast := &Cast{X: x, Type: p.typeName(), At: c.At}
		p.expect(")")
		return cast
	case p.at("row", "("):
		p.next()
		return &Row{Items: enclosed(p, p.expr), At: c.At}
	case p.accept("extract", "("):
		p.extract(c)
	case p.accept("position", "("):
		sought := p.expression(precOther)
		p.expect("in")
		c.Args = []Expr{p.expression(precOther), sought}
	case p.accept("substring", "("):
		p.substring(c)
	case p.accept("trim", "("):
		p.trim(c)
	case p.at("overlay", "("):
		p.refuse("overlay")
	default:
		return nil
	}
	p.expect(")")
	return c
}

// extract = (name | string) "from" expression
func (p *parser) extract(c *Call) {
	if p.token.Kind != lex.String && !isName(p.token) {
		panic(p.unexpected("a field, such as year"))
	}
	field := &Literal{Kind: String, At: p.here(), Text: p.word()}
	p.expect("from")
	c.Args = []Expr{field, p.expr()}
}

// substring = expression {"," expression} | expression ["from" expression] ["for" expression]
func (p *parser) substring(c *Call) {
	c.Args = list(p, p.expr)
	if len(c.Args) > 1 {
		return
	}
	var from, count Expr
	for range 2 {
		if from == nil && p.accept("from") {
			from = p.expr()
		} else if count == nil && p.accept("for") {
			count = p.expr()
		}
	}
	switch {
	case from != nil:
		c.Args = append(c.Args, from)
	case count != nil:
		c.Args = append(c.Args, &Literal{Kind: Integer, Text: "1", At: c.At})
	}
	if count != nil {
		c.Args = append(c.Args, count)
	}
}

// trim = ["both" | "leading" | "trailing"] [[expression] "from"] expression {"," expression}
func (p *parser) trim(c *Call) {
	switch {
	case p.accept("leading"):
		c.Name = "ltrim"
	case p.accept("trailing"):
		c.Name = "rtrim"
	default:
		p.accept("both")
		c.Name = "btrim"
	}
	if !p.at("from") {
		c.Args = list(p, p.expr)
	}
	if p.accept("from") {
		c.Args = append(list(p, p.expr), c.Args...)
	}
}
