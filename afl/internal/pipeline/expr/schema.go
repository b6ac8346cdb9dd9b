package expr

import (
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/formats/afltext"
	"arrayd/internal/sqlerr"
)

// The limits on a schema.
const (
	MaxDimensions = 100
	MaxAttributes = afltext.MaxAttributes
	// maxPropertyBytes is for the names and values of one array or column.
	maxPropertyBytes = 1 << 20
)

var compressors = []string{"zlib", "bzlib", "no compression"}

// SchemaOf checks a schema and computes its constants. A setting that needs a parameter with no
// value yet gets a stand-in that is valid and bounded. Labels' arrays, and coords, are left to the caller.
func SchemaOf(node *syntax.Schema, env Environment) (array.Schema, error) {
	if err := checkNames(node); err != nil {
		return array.Schema{}, err
	}
	properties, err := propertiesOf(node.Properties)
	if err != nil {
		return array.Schema{}, err
	}
	schema := array.Schema{Dataframe: node.Dataframe, Properties: properties}
	for _, decl := range node.Attrs {
		attr, err := attributeOf(decl, env)
		if err != nil {
			return array.Schema{}, err
		}
		schema.Attrs = append(schema.Attrs, attr)
	}
	for _, decl := range node.Dims {
		dim, err := dimensionOf(decl, env)
		if err != nil {
			return array.Schema{}, err
		}
		schema.Dims = append(schema.Dims, dim)
	}
	if node.Dataframe {
		schema.Dims = DataframeDims()
	}
	return schema, nil
}

// DataframeDims returns the hidden dimensions of a dataframe.
func DataframeDims() []array.Dimension {
	return []array.Dimension{{Name: "$inst", High: array.MaxCoordinate, Chunk: 1}, {Name: "$seq", High: array.MaxCoordinate}}
}

func checkNames(node *syntax.Schema) error {
	if len(node.Dims) > MaxDimensions {
		return sqlerr.At(node.At, sqlerr.OverLimit, "the schema has %d dimensions; the limit is %d", len(node.Dims), MaxDimensions)
	}
	if len(node.Attrs) > MaxAttributes {
		return sqlerr.At(node.At, sqlerr.OverLimit, "the schema has %d attributes; the limit is %d", len(node.Attrs), MaxAttributes)
	}
	taken := map[string]bool{"$inst": node.Dataframe, "$seq": node.Dataframe}
	var names []syntax.Name
	for _, attr := range node.Attrs {
		names = append(names, syntax.Name{Name: attr.Name, At: attr.At})
	}
	for _, dim := range node.Dims {
		names = append(names, syntax.Name{Name: dim.Name, At: dim.At})
	}
	for _, name := range names {
		if taken[name.Name] {
			return sqlerr.At(name.At, sqlerr.DuplicateName, "the schema uses the name %s twice", &name)
		}
		taken[name.Name] = true
	}
	return nil
}

func attributeOf(decl syntax.AttrDecl, env Environment) (attr array.Attribute, err error) {
	t, ok := array.ParseType(decl.Type)
	switch {
	case !ok:
		return attr, sqlerr.At(decl.TypeAt, sqlerr.NoSuchObject, "there is no type %s", decl.Type).WithHint(suggestType(decl.Type))
	case decl.Compression != "" && !slices.Contains(compressors, decl.Compression):
		return attr, sqlerr.At(decl.At, sqlerr.NoSuchObject, "there is no compressor %.60q; expected one of %q", decl.Compression, compressors)
	case decl.Labels != "" && t != array.Int64:
		return attr, sqlerr.At(decl.At, sqlerr.TypeMismatch, "%s is %s, but only int64 can have labels", decl.Name, t)
	}
	attr = array.Attribute{Name: decl.Name, Type: t, NotNull: decl.NotNull, Labels: decl.Labels}
	if attr.Properties, err = propertiesOf(decl.Properties); err != nil {
		return attr, err
	}
	if decl.Compression != "no compression" {
		attr.Compression = decl.Compression
	}
	if decl.Default == nil {
		return attr, nil
	}
	if literal, ok := decl.Default.(*syntax.Literal); ok && t == array.Char && len(literal.Value.Text) == 1 {
		attr.Default = array.Value{Type: t, Int: firstByte(literal.Value.Text)} // as the canonical text has it
		return attr, nil
	}
	if attr.Default, _, err = evaluateConstant(decl.Default, env, t, true); err == nil && attr.NotNull && attr.Default.Null != 0 {
		err = sqlerr.At(decl.Default.Pos(), sqlerr.NullNotAllowed, "%s is not null, so its default cannot be null", attr.Name)
	}
	return attr, err
}

func propertiesOf(decls []syntax.PropertyDecl) (array.Properties, error) {
	values := map[string]string{}
	for _, decl := range decls {
		if _, isRepeat := values[decl.Name]; isRepeat {
			return array.Properties{}, sqlerr.At(decl.At, sqlerr.DuplicateName, "the property %.60s is given twice", decl.Name)
		}
		values[decl.Name] = decl.Value
	}
	return CheckedProperties(values)
}

// CheckedProperties returns the properties of one array or column, unless they pass the limit.
func CheckedProperties(values map[string]string) (array.Properties, error) {
	bytes := 0
	for name, value := range values {
		bytes += len(name) + len(value)
	}
	if bytes > maxPropertyBytes {
		return array.Properties{}, sqlerr.New(sqlerr.OverLimit, "the properties have %d bytes; the limit is %d", bytes, maxPropertyBytes)
	}
	return array.NewProperties(values), nil
}

func suggestType(name string) string {
	var names []string
	for t := array.Bool; t <= array.DatetimeTZ; t++ {
		names = append(names, t.String())
	}
	return sqlerr.Suggest(name, names)
}

func dimensionOf(decl syntax.DimDecl, env Environment) (array.Dimension, error) {
	properties, err := propertiesOf(decl.Properties)
	dim := array.Dimension{Name: decl.Name, High: array.MaxCoordinate, Labels: decl.Labels, Properties: properties}
	if err != nil {
		return dim, err
	}
	allKnown := true
	for _, setting := range []struct {
		what  string
		node  syntax.Node
		value *int64
		least int64
		most  int64
	}{
		{"low bound", decl.Low, &dim.Low, -array.MaxCoordinate, array.MaxCoordinate},
		{"high bound", decl.High, &dim.High, -array.MaxCoordinate, array.MaxCoordinate},
		{"overlap", decl.Overlap, &dim.Overlap, 0, array.MaxCoordinate},
		{"chunk length", decl.Chunk, &dim.Chunk, 1, 1<<63 - 1},
	} {
		if _, star := setting.node.(*syntax.Star); star || setting.node == nil {
			continue
		}
		value, known, err := evaluateConstant(setting.node, env, array.Int64, false)
		switch {
		case err != nil:
			return dim, err
		case !known:
			allKnown = false
			if setting.node == decl.High {
				dim.High = dim.Low
			}
		case value.Null != 0 || value.Int < setting.least || value.Int > setting.most:
			return dim, sqlerr.At(setting.node.Pos(), sqlerr.BadArgument, "the %s of %s must be from %d to %d; got %s",
				setting.what, dim.Name, setting.least, setting.most, value)
		default:
			*setting.value = value.Int
		}
	}
	switch {
	case !allKnown:
		dim.Low = min(dim.Low, dim.High)
	case dim.High < dim.Low-1:
		return dim, sqlerr.At(decl.At, sqlerr.BadArgument, "the high bound of %s, %d, is below its low bound, %d", dim.Name, dim.High, dim.Low)
	case dim.Chunk != 0 && dim.Overlap > dim.Chunk:
		return dim, sqlerr.At(decl.At, sqlerr.BadArgument, "the overlap of %s, %d, is more than its chunk length, %d", dim.Name, dim.Overlap, dim.Chunk).
			WithHint("The order is low:high:overlap:chunk, or in the old form low:high,chunk,overlap.")
	}
	return dim, nil
}
