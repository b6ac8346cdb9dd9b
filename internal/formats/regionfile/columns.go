package regionfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/lazyregexp"
)

// aliases has the names that tools give to the columns that place a region, as [plain] gives them.
var aliases = map[string]column{
	"chr": chrColumn, "chrom": chrColumn, "chromosome": chrColumn, "seqname": chrColumn, "seqnames": chrColumn,
	"seqid": chrColumn, "contig": chrColumn,
	"start": startColumn, "left": startColumn, "chromstart": startColumn,
	"end": endColumn, "right": endColumn, "stop": endColumn, "chromend": endColumn,
	"strand": strandColumn, "str": strandColumn,
}

var punctuation = strings.NewReplacer("#", "", "_", "", "-", "", ".", "", " ", "")

// plain returns a column's name without what varies between spellings of it.
func plain(name string) string { return strings.ToLower(punctuation.Replace(name)) }

// placeRemark matches what a header may add to a coordinate's name, as in Start (1-based) or end_bp.
var placeRemark = lazyregexp.New(`[(\[]?(` + originWords + `|bp)[)\]]?$`)

// placeNamed returns the column that places a region and that a header's name means, or the zero column.
func placeNamed(name string) column {
	name = plain(name)
	// Each of a load's files has its first row looked at, and the pattern is slow. A remark ends in one of these bytes.
	if name != "" && strings.IndexByte("dp)]", name[len(name)-1]) >= 0 {
		name = placeRemark().ReplaceAllString(name, "")
	}
	return aliases[name]
}

// findColumn returns the column that a name means: one that places a region, or one of known.
func findColumn(name string, known []column) (column, bool) {
	if c := placeNamed(name); c.role != 0 {
		return c, true
	}
	name = plain(name)
	if i := slices.IndexFunc(known, func(c column) bool { return plain(c.name) == name }); i >= 0 {
		return known[i], true
	}
	return column{}, false
}

// Columns names and types the columns of a file that its format does not.
type Columns struct {
	// A column without a role takes its type from the file.
	list []column
}

var typeRoles = map[string]role{
	"string": textRole, "text": textRole, "char": textRole,
	"int64": integerRole, "int32": integerRole, "int": integerRole, "integer": integerRole, "long": integerRole,
	"double": realRole, "float": realRole,
}

// ParseColumns reads a list such as "gene:string,tpm:double,-,strand". A type may be left
// out, and - passes over a column.
func ParseColumns(text string) (Columns, error) {
	var list []column
	for item := range strings.SplitSeq(text, ",") {
		name, typeName, typed := strings.Cut(item, ":")
		name, typeName = strings.TrimSpace(name), strings.TrimSpace(typeName)
		c := column{name: name, role: typeRoles[strings.ToLower(typeName)]}
		switch {
		case name == "" || !loadstream.ValidText(name):
			return Columns{}, fmt.Errorf("column %d has no name", len(list)+1)
		case typed && c.role == 0:
			return Columns{}, fmt.Errorf("column %s has type %q; the types are string, int64 and double", name, typeName)
		case name == "-":
			c = skipColumn
		case slices.ContainsFunc(list, func(other column) bool { return other.name == name }):
			return Columns{}, fmt.Errorf("column %s is named twice", name)
		}
		list = append(list, c)
	}
	// Only a list of all the columns places regions. Otherwise "start" is a feature like any other.
	whole := slices.Clone(list)
	for i, c := range list {
		if place, ok := aliases[plain(c.name)]; ok {
			whole[i] = place
		}
		if c.name == strandColumn.name {
			list[i] = strandColumn
		}
	}
	if checkPlaces(whole) == nil {
		list = whole
	}
	return Columns{list}, checkWidth(len(list))
}

// isWhole reports whether c describes every column of a file.
func (c Columns) isWhole() bool { return slices.Contains(c.list, chrColumn) }

// refuse returns an error if the user has named columns for a format that has no further ones.
func (c Columns) refuse(format string) error {
	if c.list != nil {
		return fmt.Errorf("--columns is for BED and its kin, not for %s", format)
	}
	return nil
}

// extend adds to a format's standard columns the further ones of a file: those that the
// user listed, or else all that the file has, named by its header or their number.
func (s *shape) extend(standard []column) []column {
	columns := slices.Concat(standard, s.columns.list)
	for i := len(columns); i < s.width && s.columns.list == nil; i++ {
		columns = append(columns, column{name: s.nameOf(i)})
	}
	return s.withTypes(columns)
}

func (s *shape) nameOf(i int) string {
	name := ""
	if i < len(s.header) {
		name = s.header[i]
	}
	return cmp.Or(name, fmt.Sprint("column", i+1))
}

// withTypes gives a role to the columns that have none.
func (s *shape) withTypes(columns []column) []column {
	for i, c := range columns {
		if c.role != 0 {
			continue
		}
		standard, known := findColumn(c.name, standardFeatures)
		known = known && standard.name == c.name && standard.isFeature()
		switch numbers, texts := s.content(i); {
		case i < len(s.types) && !known:
			columns[i].role = roleOf(s.types[i])
		case known && (texts == 0 || standard.role == textRole):
			columns[i] = standard
		case numbers > 0 && texts == 0:
			columns[i].role, columns[i].guessedReal = realRole, true
		default:
			columns[i].role = textRole
			if texts > 0 && s.hasDecimalCommas(i) {
				s.commaColumns = append(s.commaColumns, c.name)
			}
		}
	}
	return columns
}

var decimalComma = lazyregexp.New(`^[+-]?[0-9]+,[0-9]+([eE][+-]?[0-9]+)?$`)

// hasDecimalCommas reports whether a column's first rows have only numbers, some of them like 1,5.
func (s *shape) hasDecimalCommas(column int) bool {
	found := false
	for _, fields := range s.firstRows() {
		switch {
		case column >= len(fields) || isMissing(fields[column]) || numbersAt(fields, column) != nil:
		case decimalComma().MatchString(fields[column]):
			found = true
		default:
			return false
		}
	}
	return found
}

// roleOf returns the role that keeps every value of a declared type.
func roleOf(t array.Type) role {
	switch {
	case t == array.Uint64 || !t.IsNumeric():
		return textRole
	case t.IsInteger():
		return integerRole
	}
	return realRole
}

// content counts the numbers and the other texts in a column of the file's first rows.
func (s *shape) content(column int) (numbers, texts int) {
	for _, fields := range s.firstRows() {
		if column >= len(fields) || isMissing(fields[column]) {
			continue
		}
		field := fields[column]
		// A double would change a long identifier, and one like 007.
		identifier := strings.Trim(field, digits) == "" && (len(field) > exactDigits || len(field) > 1 && field[0] == '0')
		if _, err := parseReal(field); err == nil && !identifier {
			numbers++
		} else {
			texts++
		}
	}
	return numbers, texts
}
