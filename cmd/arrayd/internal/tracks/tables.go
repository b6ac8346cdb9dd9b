package tracks

import (
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/description"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

// table is a result that has the columns chr, left and right but not the shape of regions, as SQL gives it.
type table struct {
	// rows is a query with every column that schema needs.
	rows   string
	schema array.Schema
}

// tableOf returns nil if a result lacks a coordinate. Without sid all rows are sample 1, and without strand they have none.
func tableOf(query string, d description.Description) *table {
	labels := map[string]string{} // of each column that could be a coordinate
	for _, dim := range d.Dimensions {
		labels[dim.Name] = dim.Labels
	}
	var features []array.Attribute
	var kept []string
	for _, a := range d.Schema().Attrs {
		if a.Type.IsInteger() {
			labels[a.Name] = a.Labels
		}
		if !slices.ContainsFunc(array.RegionSchema(nil).Dims, func(dim array.Dimension) bool { return dim.Name == a.Name }) {
			features = append(features, a)
		}
		if a.Name != "x" { // Without it, redimension numbers the rows that have one place.
			kept = append(kept, lex.QuoteName(a.Name))
		}
	}
	lacks := func(name string) bool {
		_, has := labels[name]
		return !has
	}
	if slices.ContainsFunc([]string{"chr", "left", "right"}, lacks) {
		return nil
	}
	if features == nil { // An array needs an attribute.
		query = fmt.Sprintf("apply(%s, count, 1)", query)
		features, kept = []array.Attribute{{Name: "count", Type: array.Int64}}, append(kept, "count")
	}
	rows := fmt.Sprintf("project(%s, %s)", query, strings.Join(kept, ", "))
	if lacks("sid") {
		rows = fmt.Sprintf("apply(%s, sid, 1)", rows)
	}
	if lacks("strand") {
		rows = fmt.Sprintf("apply(%s, strand, %d)", rows, region.Unstranded)
	}
	schema := array.RegionSchema(features)
	schema.Dims[region.Sid].Low, schema.Dims[region.Chr].Labels = 0, labels["chr"]
	return &table{rows, schema}
}

// regions returns the query that gives some of the table's rows the shape of regions.
func (t *table) regions(rows string) string {
	return fmt.Sprintf("redimension(%s, %s)", rows, t.schema)
}

// near returns the regions that touch a locus. No condition passes through redimension, which would sort the whole table at each pan.
func (t *table) near(locus description.Locus) string {
	condition := fmt.Sprintf("left < %d and right >= %d", locus.Right, locus.Left)
	if t.schema.Dims[region.Chr].Labels != "" {
		condition += " and chr = " + lex.QuoteString(locus.Chr)
	}
	return t.regions(fmt.Sprintf("filter(%s, %s)", t.rows, condition))
}
