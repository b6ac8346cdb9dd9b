package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/formats"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
)

var coordinateNames = [region.Rank]string{"sid", "chr", "left", "right", "strand", "x"}

// The orders in which [job.receiveRegions] can give regions. Chromosomes sort by their bytes.
var (
	byPosition = []int{region.Chr, region.Left, region.Right, region.Strand, region.Sid, region.X}
	bySample   = []int{region.Sid, region.Chr, region.Left, region.Right, region.Strand, region.X}
)

// receiveRegions runs the query, and writes its cells as batches of regions to the sink that open makes.
// The features are the attributes at the given places. Without an order the regions come as they lie.
func (j *job) receiveRegions(ctx context.Context, order, features []int, open func() formats.Sink) error {
	query, err := j.withCoordinates()
	if err != nil {
		return err
	}
	var coordinates, keys []string
	for _, name := range coordinateNames {
		coordinates = append(coordinates, "export_"+name)
	}
	for _, c := range order {
		keys = append(keys, coordinates[c])
	}
	return j.receiveColumns(ctx, query, coordinates, keys, features, open)
}

// receiveColumns gives a sink some named attributes of a query, and then those at the given places, sorted by
// any keys. It takes the latter by their places because a result may repeat a name.
func (j *job) receiveColumns(ctx context.Context, query string, named, keys []string, places []int, open func() formats.Sink) error {
	if len(keys) > 0 {
		query = "sort(" + query + ", " + strings.Join(keys, ", ") + ")"
	}
	var renames, labelled []string
	wanted, projected := slices.Clone(named), slices.Clone(named)
	for i, place := range places {
		name := fmt.Sprint("export_", place)
		wanted = append(wanted, name)
		if slices.Index(places, place) == i {
			renames, projected = append(renames, fmt.Sprintf("($%d, %s)", place, name)), append(projected, name)
			if a := j.schema.Attrs[place]; a.Labels != "" {
				labelled = append(labelled, fmt.Sprintf("%s:%s labels %s", name, a.Type, lex.QuoteName(a.Labels)))
			}
		}
	}
	if len(labelled) > 0 { // a new name ends an attribute's labels, so a schema gives them back
		renames = append(renames, "<"+strings.Join(labelled, ", ")+">")
	}
	if len(renames) > 0 {
		query = "cast(" + query + ", " + strings.Join(renames, ", ") + ")"
	}
	query = "project(" + query + ", " + strings.Join(projected, ", ") + ")"
	return j.conn.Receive(ctx, query, func(received []formats.Column) (formats.Sink, error) {
		dimensions := len(received) - len(projected)
		s := &selection{Sink: open()}
		for _, name := range wanted {
			s.columns = append(s.columns, dimensions+slices.Index(projected, name))
		}
		return s, nil
	})
}

// selection is a sink that hands some columns on to another.
type selection struct {
	formats.Sink
	columns  []int
	selected chunk.Batch
}

func (s *selection) Write(rows *chunk.Batch) error {
	s.selected.Len, s.selected.Cols = rows.Len, s.selected.Cols[:0]
	for _, c := range s.columns {
		s.selected.Cols = append(s.selected.Cols, rows.Cols[c])
	}
	return s.Sink.Write(&s.selected)
}

// withCoordinates returns the query with each region's coordinates after its attributes, as export_chr and so
// on. The coordinates may be dimensions or attributes of the result, and all but chr, left and right may be absent.
func (j *job) withCoordinates() (string, error) {
	standIns := [region.Rank]string{region.Strand: "'.'", region.Sid: "1", region.X: "0"}
	applied := []string{j.query}
	// An attribute named x is a value like any other. Only the dimension tells equal regions apart.
	if j.isShadowed("x") {
		applied[0] = fmt.Sprintf("cast(%s, ($_%d, export_number))", j.query, j.dimension("x"))
	}
	if err := j.checkRegions(); err != nil {
		return "", err
	}
	for i, name := range coordinateNames {
		expression := name
		switch {
		case i == region.X && j.isShadowed(name):
			expression = "export_number"
		case !j.hasColumn(name):
			expression = standIns[i]
		case i == region.Chr || i == region.Strand:
			expression = "string(" + name + ")"
		}
		applied = append(applied, "export_"+name, expression)
	}
	return "apply(" + strings.Join(applied, ", ") + ")", nil
}

func (j *job) hasColumn(name string) bool { return connect.Find(j.columns, name) >= 0 }

// checkRegions refuses a result whose cells are not regions.
func (j *job) checkRegions() error {
	for _, name := range coordinateNames[region.Chr : region.Right+1] {
		if !j.hasColumn(name) {
			return fmt.Errorf("%s needs regions, with chr, left and right, and the result has no %s%s", j.Format.Name, name, j.sortAdvice())
		}
	}
	return nil
}

// sortAdvice returns the end of a message about missing coordinates, if the result is a sorted list.
func (j *job) sortAdvice() string {
	if j.dimension("$n") == absent {
		return ""
	}
	return ": sort dropped the coordinates. Leave it out, since export sorts regions by position, or keep them as attributes with sort(unpack(A, i), ...)"
}

// allFeatures returns the places of the attributes that are neither a coordinate nor the repeat of one.
func (j *job) allFeatures() (places []int) {
	for i, a := range j.schema.Attrs {
		isCoordinate := slices.Contains(coordinateNames[:], a.Name) && (a.Name != "x" || !j.isShadowed("x"))
		if !isCoordinate && !slices.Contains(j.repeats, a.Name) {
			places = append(places, i)
		}
	}
	return places
}

// describeFeatures returns the columns that a sink gets for the attributes at some places.
func (j *job) describeFeatures(places []int) (features []formats.Column) {
	for _, place := range places {
		a := j.schema.Attrs[place]
		if a.Labels != "" {
			a.Type = array.String
		}
		features = append(features, formats.Column{Name: a.Name, Type: a.Type})
	}
	return features
}
