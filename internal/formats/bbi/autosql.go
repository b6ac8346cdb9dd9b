package bbi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/lazyregexp"
)

// Table describes the columns of bigBed, from the chromosome on.
type Table struct {
	// Columns has a zero value for each column that the file does not describe.
	Columns []Column
	// Standard counts the first columns that mean what BED's do, whatever they are called.
	Standard int
}

// placeColumns counts the chromosome, the start and the end.
const placeColumns = 3

// Column is a field of an autoSql table.
type Column struct {
	Name string
	// Declared is the type as autoSql spells it, such as uint, char[1] or int[blockCount].
	Declared string
}

// Type returns the type that holds a column's values. Lists, sets and the like are text.
func (c Column) Type() array.Type {
	switch strings.ToLower(c.Declared) {
	case "byte", "ubyte", "short", "ushort", "int", "uint", "bigint":
		return array.Int64
	case "float", "double":
		return array.Double
	}
	return array.String
}

var (
	// autoSQLRemark matches a description, which is quoted, or a comment.
	autoSQLRemark = lazyregexp.New(`"(?:[^"\\\n]|\\.)*"|#.*`)
	// autoSQLField matches a type, its size or its values, and a name. Words such as "primary" may follow.
	autoSQLField = lazyregexp.New(`^((?:(?:simple|object|table)\s+)?\w+)(?:\s*(\[[^\]]*\]|\([^)]*\))\s*|\s+)([^\s\[]+)`)
	autoSQLName  = lazyregexp.New(`^[A-Za-z_]\w*$`)
)

// parseAutoSQL returns the columns of a declaration such as this one. An empty text has none.
//
//	table peaks "Called peaks" ( string chrom; "Chromosome"  uint chromStart; "Start" ... )
func parseAutoSQL(text string) (columns []Column, err error) {
	text = strings.TrimSpace(autoSQLRemark().ReplaceAllString(text, " "))
	if text == "" {
		return nil, nil
	}
	_, body, opened := strings.Cut(text, "(")
	if !opened {
		return nil, errors.New("the autoSql has no list of columns")
	}
	for field := range strings.SplitSeq(body, ";") {
		if field = strings.TrimSpace(field); field == "" || field[0] == ')' {
			break
		}
		parts := autoSQLField().FindStringSubmatch(field)
		if parts == nil {
			return nil, fmt.Errorf("column %d of the autoSql is %.60q, not a type and a name", len(columns)+1, field)
		}
		columns = append(columns, Column{Name: parts[3], Declared: parts[1] + parts[2]})
	}
	return columns, nil
}

// autoSQL returns the table's declaration.
func (t Table) autoSQL() (string, error) {
	var text strings.Builder
	text.WriteString("table regions\n\"Regions\"\n    (\n")
	for i, c := range t.Columns {
		if !autoSQLName().MatchString(c.Name) {
			return "", fmt.Errorf("bigBed cannot have a column named %q: a name has letters, digits and _", c.Name)
		}
		if slices.ContainsFunc(t.Columns[:i], func(other Column) bool { return other.Name == c.Name }) {
			return "", fmt.Errorf("bigBed cannot have two columns named %s", c.Name)
		}
		fmt.Fprintf(&text, "    %s %s; \"%[2]s\"\n", c.Declared, c.Name)
	}
	return text.String() + "    )\n", nil
}
