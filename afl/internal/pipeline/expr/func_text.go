package expr

import (
	"crypto/md5" //nolint:gosec // md5() is PostgreSQL's function, and guards nothing here
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// These are PostgreSQL's functions of strings. They count characters, from 1, where SciDB's count bytes from 0.
// All but the cheapest are marked fallible, which has them computed once for each word of a dictionary.

func init() {
	const text, integer = array.String, array.Int64
	of := func(result array.Type, run body, params ...array.Type) overload {
		return overload{params: params, result: result, traits: fallible, body: run}
	}
	charLength := of(array.Int32, map1(func(s string) int64 { return int64(utf8.RuneCountInString(s)) }), text)
	substring := withOptional(1, of(text, try(substringAt), text, integer, integer))
	trimming := func(trim func(s, characters string) string) []overload {
		return withOptional(1, of(text, try(func(args []*chunk.Vector, i int) (string, error) {
			return trim(args[0].Text(i), textOr(args, 1, i, " ")), nil
		}), text, text))
	}
	for _, f := range []struct {
		name, help, example, result string
		overloads                   []overload
	}{
		{"lower", "A string in lower case.", "lower('K562')", "'k562'", []overload{of(text, mapLetters(strings.ToLower, 'A'), text)}},
		{"upper", "A string in upper case.", "upper('chrx')", "'CHRX'", []overload{of(text, mapLetters(strings.ToUpper, 'a'), text)}},
		{"initcap", "A string with only the first letter of each word in upper case.", "initcap('homo SAPIENS')", "'Homo Sapiens'",
			[]overload{of(text, map1(initcap), text)}},
		{"char_length", "The length of a string in characters.", "char_length('5 µm')", "4", []overload{charLength}},
		{"octet_length", "The length of a string or a binary in bytes.", "octet_length('5 µm')", "5", []overload{
			{params: takes(text), result: array.Int32, body: byteLengths}, {params: takes(array.Binary), result: array.Int32, body: byteLengths},
		}},
		{"trim", "A string without the spaces, or the given characters, at either end.", "trim(' a ')", "'a'", trimming(strings.Trim)},
		{"btrim", "The same as trim.", "btrim('xyaxx', 'xy')", "'a'", trimming(strings.Trim)},
		{"ltrim", "A string without the spaces, or the given characters, at its start.", "ltrim('007', '0')", "'7'", trimming(strings.TrimLeft)},
		{"rtrim", "A string without the spaces, or the given characters, at its end.", "rtrim('1.50', '0')", "'1.5'", trimming(strings.TrimRight)},
		{"replace", "A string with each occurrence of the second argument replaced by the third.", "replace('GATTACA', 'T', 'U')", "'GAUUACA'",
			[]overload{of(text, buildTexts(appendReplaced), text, text, text)}},
		{"translate", "A string with each character of the second argument replaced by its counterpart in the third, or dropped if it has none.",
			"translate('GATTACA', 'ACGT', 'TGCA')", "'CTAATGT'", []overload{of(text, buildTexts(appendTranslated), text, text, text)}},
		{"substring", "Part of a string, given its start, counted from 1, and optionally its length in characters. Given a regular expression " +
			"instead, it is the match or its first group.",
			"substring('GATTACA', 2, 3)", "'ATT'",
			append(slices.Clip(substring), overload{params: takes(text, text), result: text, traits: fallible | nullable, prepare: prepareSubstringMatch})},
		{"strpos", "Where the second string first occurs in the first, counted from 1, or 0.", "strpos('GATTACA', 'TA')", "4",
			[]overload{of(array.Int32, map2(position), text, text)}},
		{"left", "The first n characters, or all but the last -n.", "left('GATTACA', 3)", "'GAT'", []overload{of(text, map2(leftPart), text, integer)}},
		{"right", "The last n characters, or all but the first -n.", "right('GATTACA', 3)", "'ACA'", []overload{of(text, map2(rightPart), text, integer)}},
		{"lpad", "A string cut to a length, or padded to it on the left with spaces or the given characters.", "lpad('7', 3, '0')", "'007'",
			withOptional(1, of(text, padding(true), text, integer, text))},
		{"rpad", "A string cut to a length, or padded to it on the right with spaces or the given characters.", "rpad('7', 3, '0')", "'700'",
			withOptional(1, of(text, padding(false), text, integer, text))},
		{"split_part", "The nth field of a string between delimiters, counted from 1, or from -1 at the end.", "split_part('ENSG01.5', '.', 1)", "'ENSG01'",
			[]overload{of(text, try(splitPart), text, text, integer)}},
		{"starts_with", "Whether the first string starts with the second.", "starts_with('chrUn_1', 'chrUn')", "true",
			[]overload{{params: takes(text, text), result: array.Bool, body: map2(func(s, start string) int64 { return truth(strings.HasPrefix(s, start)) })}}},
		{"reverse", "A string's characters from last to first.", "reverse('GATTACA')", "'ACATTAG'", []overload{of(text, buildTexts(appendReversed), text)}},
		{"repeat", "A string repeated n times.", "repeat('CA', 3)", "'CACACA'", []overload{of(text, repeat, text, integer)}},
		{"ascii", "The code point of a string's first character, or 0.", "ascii('A')", "65", []overload{of(array.Int32, map1(firstCodePoint), text)}},
		{"chr", "The character with a code point.", "chr(65)", "'A'", []overload{of(text, buildTexts(appendCodePoint), integer)}},
		{"md5", "The MD5 hash of a string, in hexadecimal.", "md5('')", "'d41d8cd98f00b204e9800998ecf8427e'", []overload{of(text, buildTexts(appendMD5), text)}},
	} {
		register(function{name: f.name, help: f.help, example: f.example, result: f.result, overloads: f.overloads})
	}
	register(function{
		name: "position", signature: "int64 position(dimension)", arity: 1, bind: bindPosition,
		overloads: []overload{of(array.Int32, map2(position), text, text)},
		help: "A cell's position along a dimension. Use it for a dimension with coords, whose name alone gives the value. With two strings it " +
			"is the same as strpos, which SQL writes position(part in string).",
		example: "position('GATTACA', 'TA')", result: "4",
	}, function{
		name: "concat", signature: "string concat(any...)", arity: 1, variadic: true, bind: bindConcat,
		help:    "The texts of all the arguments that are not null, one after another.",
		example: "concat('chr', 1, null)", result: "'chr1'",
	}, function{
		name: "concat_ws", signature: "string concat_ws(string, any...)", arity: 1, variadic: true, bind: bindConcat,
		help:    "The texts of the later arguments that are not null, with the first between them.",
		example: "concat_ws(':', 'chr1', null, 100)", result: "'chr1:100'",
	})
	registerPostgres("length", charLength, overload{params: takes(array.Binary), result: array.Int32, body: byteLengths})
	registerPostgres("character_length", charLength)
	registerPostgres("substr", substring...)
}

var byteLengths = map1(func(s string) int64 { return int64(len(s)) })

// concatenation binds x || y. One side may be of any type, and is then taken as x::text would be.
func (b binder) concatenation(n *syntax.Binary) (*Expr, error) {
	x, y, err := b.pair(n.X, n.Y, array.String, func(*Expr) array.Type { return array.String })
	switch {
	case err != nil:
		return nil, err
	case x.typ == array.Binary && y.typ == array.Binary:
		return compose(n, x.typ, callOp{body: concatenate}, fallible, x, y), nil
	case !isImplicit(comparandType(x), array.String) && !isImplicit(comparandType(y), array.String):
		return nil, sqlerr.At(n.At, sqlerr.NoSuchFunction, "there is no operator %s || %s", typeName(x.typ), typeName(y.typ)).
			WithHint("|| joins strings. Join conditions with or.")
	}
	return compose(n, array.String, callOp{body: concatenate}, fallible, b.asText(x), b.asText(y)), nil
}

func bindConcat(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
	const mostArguments = 100 // as in PostgreSQL; each holds a vector
	if len(call.Args) > mostArguments {
		return nil, sqlerr.At(call.At, sqlerr.OverLimit, "%s takes at most %d arguments; got %d", call.Name, mostArguments, len(call.Args))
	}
	var args []*Expr
	if call.Name == "concat" {
		args = append(args, constant(array.Value{Type: array.String}, call))
	}
	for _, node := range call.Args {
		arg, err := b.bind(node, array.String)
		if err != nil {
			return nil, err
		}
		args = append(args, b.written(arg))
	}
	e := compose(call, array.String, callOp{body: joinTexts, seesNulls: true}, fallible, args...)
	if !args[0].Nullable() {
		return neverNull(e), nil
	}
	return e, nil
}

// joinTexts joins the arguments after the first, which is the separator.
func joinTexts(out *chunk.Vector, args []*chunk.Vector) error {
	if len(args[0].Nulls) > 0 {
		for i := range out.Texts {
			withNulls(out, len(out.Texts))[i] = uint8(truth(args[0].IsNull(i)))
		}
	}
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		separator, start := "", len(dst)
		for _, arg := range args[1:] {
			if !arg.IsNull(i) && len(dst)-start <= MaxString {
				dst, separator = append(append(dst, separator...), arg.Text(i)...), args[0].Text(i)
			}
		}
		return dst, nil
	})(out, args)
}

// mapLetters changes the case of texts. It does those of ASCII itself, whose letters to change start at a, so as not to allocate for each.
func mapLetters(change func(string) string, a byte) body {
	const letters, caseBit = 26, 'a' - 'A'
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		text, start := args[0].Text(i), len(dst)
		dst = append(dst, text...)
		for at, c := range dst[start:] {
			if c >= utf8.RuneSelf {
				return append(dst[:start], change(text)...), nil
			}
			if c-a < letters {
				dst[start+at] = c ^ caseBit
			}
		}
		return dst, nil
	})
}

func initcap(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		follows := inWord
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		if follows {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

// offsetOfCharacter returns the bytes that the first n characters of s take, or all of them if there are fewer.
func offsetOfCharacter(s string, n int64) int {
	for offset := range s {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(s)
}

func leftPart(s string, n int64) string {
	if n < 0 {
		n += int64(utf8.RuneCountInString(s))
	}
	return s[:offsetOfCharacter(s, n)]
}

func rightPart(s string, n int64) string {
	if n < 0 {
		return s[offsetOfCharacter(s, -max(n, -MaxString)):]
	}
	return s[offsetOfCharacter(s, int64(utf8.RuneCountInString(s))-n):]
}

func substringAt(args []*chunk.Vector, i int) (string, error) {
	text, start := args[0].Text(i), args[1].Int(i)
	text = text[offsetOfCharacter(text, max(start, 1)-1):]
	if len(args) == 2 {
		return text, nil
	}
	length := args[2].Int(i)
	if length < 0 {
		return "", sqlerr.New(sqlerr.BadSubstring, "the length of a substring cannot be negative; got %d", length)
	}
	if start < 1 { // the places before the string count towards the length
		length = max(length+start, 1) - 1
	}
	return leftPart(text, length), nil
}

func position(s, part string) int64 {
	offset := strings.Index(s, part)
	if offset < 0 {
		return 0
	}
	return int64(utf8.RuneCountInString(s[:offset])) + 1
}

func appendReplaced(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	text, old, start := args[0].Text(i), args[1].Text(i), len(dst)
	for old != "" && len(dst)-start <= MaxString {
		before, after, found := strings.Cut(text, old)
		if !found {
			break
		}
		dst, text = append(append(dst, before...), args[2].Text(i)...), after
	}
	return append(dst, text...), nil
}

func appendTranslated(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	from, to := args[1].Text(i), args[2].Text(i)
	for _, r := range args[0].Text(i) {
		if offset := strings.IndexRune(from, r); offset < 0 {
			dst = utf8.AppendRune(dst, r)
		} else {
			counterpart := to[offsetOfCharacter(to, int64(utf8.RuneCountInString(from[:offset]))):]
			dst = append(dst, leftPart(counterpart, 1)...)
		}
	}
	return dst, nil
}

func padding(before bool) body {
	return buildTexts(func(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
		length, fill := max(args[1].Int(i), 0), textOr(args, 2, i, " ")
		if length > MaxString {
			return nil, errStringTooLong()
		}
		text := leftPart(args[0].Text(i), length)
		if !before {
			dst = append(dst, text...)
		}
		fillLength := int64(utf8.RuneCountInString(fill))
		for lacking := length - int64(utf8.RuneCountInString(text)); lacking > 0 && fill != ""; lacking -= fillLength {
			dst = append(dst, leftPart(fill, lacking)...)
		}
		if before {
			dst = append(dst, text...)
		}
		return dst, nil
	})
}

func splitPart(args []*chunk.Vector, i int) (string, error) {
	text, delimiter, n := args[0].Text(i), args[1].Text(i), args[2].Int(i)
	switch {
	case n == 0:
		return "", errBadArgument("split_part: fields count from 1, or from -1 at the end; got 0")
	case delimiter == "" && (n == 1 || n == -1):
		return text, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int64(strings.Count(text, delimiter)) + 2
	}
	for field := range strings.SplitSeq(text, delimiter) {
		if n == 1 {
			return field, nil
		}
		n--
	}
	return "", nil
}

func appendReversed(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	for text := args[0].Text(i); text != ""; {
		_, size := utf8.DecodeLastRuneInString(text)
		dst, text = append(dst, text[len(text)-size:]...), text[:len(text)-size]
	}
	return dst, nil
}

func firstCodePoint(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func appendCodePoint(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	code := args[0].Int(i)
	if code < 1 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return nil, errBadArgument("chr: %d is not the code point of a character", code)
	}
	return utf8.AppendRune(dst, rune(code)), nil
}

func appendMD5(dst []byte, args []*chunk.Vector, i int) ([]byte, error) {
	sum := md5.Sum([]byte(args[0].Text(i))) //nolint:gosec // as above
	return hex.AppendEncode(dst, sum[:]), nil
}
