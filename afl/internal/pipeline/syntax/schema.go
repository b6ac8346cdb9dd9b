package syntax

import "arrayd/internal/lex"

// schema = "<" attribute {"," attribute} ">" ["[" dimension {(";" | ",") dimension} "]"] properties
func (p *parser) schema() *Schema {
	schema := &Schema{At: p.token.Pos}
	if !p.accept("<") {
		panic(p.unexpected("a schema with an attribute, such as <v:int64>[i=0:9]"))
	}
	for more := true; more; more = p.accept(",") {
		schema.Attrs = append(schema.Attrs, p.attribute())
	}
	if !p.accept(">") {
		panic(p.unexpected(`"," or ">"`))
	}
	if schema.Dataframe = !p.accept("["); schema.Dataframe {
		schema.Properties = p.properties()
		return schema
	}
	p.inBrackets = true
	for more := true; more; more = p.accept(";") || p.accept(",") {
		schema.Dims = append(schema.Dims, p.dimension())
	}
	if !p.accept("]") {
		panic(p.unexpected(`";" or "]"`))
	}
	p.inBrackets = false
	schema.Properties = p.properties()
	return schema
}

// attribute = name ":" type [["not"] "null"] ["default" constant] ["compression" string] ["reserve" integer] labels properties
func (p *parser) attribute() AttrDecl {
	attr := AttrDecl{At: p.token.Pos}
	attr.Name = p.name("an attribute's name")
	p.expect(":")
	attr.TypeAt = p.token.Pos
	attr.Type = p.name("a type")
	if attr.NotNull = p.accept("not"); attr.NotNull {
		p.expect("null")
	} else {
		p.accept("null")
	}
	if p.accept("default") {
		attr.Default = p.expression(precSum) // a comparison would take the closing >
	}
	if p.accept("compression") {
		attr.Compression = p.expectKind(lex.String, "a compressor in quotes")
	}
	if p.accept("reserve") {
		p.expectKind(lex.Integer, "a number after reserve")
	}
	attr.Labels = p.labels()
	attr.Properties = p.properties()
	return attr
}

// dimension = name ["=" low ":" high [":" overlap [":" chunk] | "," chunk "," overlap]] labels coords properties
func (p *parser) dimension() DimDecl {
	dim := DimDecl{At: p.token.Pos}
	dim.Name = p.name("a dimension's name")
	if p.accept("=") {
		dim.Low = p.setting()
		p.expect(":")
		dim.High = p.settingOrStar()
		switch {
		case p.accept(":"):
			dim.Overlap = p.setting()
			if p.accept(":") {
				dim.Chunk = p.settingOrStar()
			}
		case p.token.Is(",") && !p.dimensionFollows():
			p.next()
			dim.Chunk = p.settingOrStar()
			if !p.accept(",") {
				panic(p.unexpected(`"," and an overlap, as in i=low:high,chunk,overlap`))
			}
			dim.Overlap = p.setting()
		}
	}
	dim.Labels = p.labels()
	dim.Coords = p.coords()
	dim.Properties = p.properties()
	return dim
}

// dimensionFollows reports whether the comma in hand comes before a name that is not a call.
func (p *parser) dimensionFollows() bool { return isName(p.ahead) && !p.third().Is("(") }

// setting = "?" | expression
func (p *parser) setting() Node {
	if p.accept("?") {
		return nil
	}
	return p.expression(precOr)
}

func (p *parser) settingOrStar() Node {
	if p.token.Is("*") {
		return &Star{At: p.next().Pos}
	}
	return p.setting()
}

// labels = ["labels" name]
func (p *parser) labels() string {
	if !p.accept("labels") {
		return ""
	}
	return p.name("the array that holds the labels")
}
