package array

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"arrayd/internal/lex"
)

// Properties maps names to texts, such as the units of an attribute. The zero Properties has none,
// and two with the same content are equal.
type Properties struct {
	// quoted has each name and then its value, in Go's quotes and in the order of the names.
	quoted string
}

// NewProperties returns the properties in a map.
func NewProperties(values map[string]string) Properties {
	var quoted []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		quoted = strconv.AppendQuote(strconv.AppendQuote(quoted, name), values[name])
	}
	return Properties{string(quoted)}
}

// All gives each name and its value, in the order of the names.
func (p Properties) All(yield func(name, value string) bool) {
	rest := p.quoted
	next := func() string {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil { // only damaged bytes from GobDecode can be so
			quoted = rest
		}
		text, _ := strconv.Unquote(quoted)
		rest = rest[len(quoted):]
		return text
	}
	for rest != "" && yield(next(), next()) {
	}
}

// Map returns the properties in a map of the caller's own.
func (p Properties) Map() map[string]string { return maps.Collect(p.All) }

// Get returns the value under a name, or "".
func (p Properties) Get(name string) string { return p.Map()[name] }

// clause returns the properties as a schema writes them after what they describe.
func (p Properties) clause() string {
	var items []string
	for name, value := range p.All {
		items = append(items, lex.QuoteName(name)+" = "+quote(value))
	}
	if len(items) == 0 {
		return ""
	}
	return " properties (" + strings.Join(items, ", ") + ")"
}

// GobEncode lets a schema travel through package gob, as it does to the tasks of a cluster.
func (p Properties) GobEncode() ([]byte, error) { return []byte(p.quoted), nil }

// GobDecode undoes [Properties.GobEncode].
func (p *Properties) GobDecode(data []byte) error {
	p.quoted = string(data)
	return nil
}
