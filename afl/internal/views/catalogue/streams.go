package catalogue

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// The output streams.
const (
	Changes  = "changes"
	Closed   = "closed"
	Late     = "late"
	Rejected = "rejected"
	// AllClosed is closed(V, empty:true), and WindowChanges is changes(V, per:'window').
	AllClosed     = "all_closed"
	WindowChanges = "window_changes"
)

// Ref names an array or an object or, if Output is set, one of that object's output streams.
type Ref struct {
	Output string `json:"of,omitempty"`
	Name   string `json:"name,omitempty"`
}

// IsByWindow reports whether a stream's rows come as windows close. Their time is then window_end.
func (ref Ref) IsByWindow() bool {
	return ref.Output == Closed || ref.Output == AllClosed || ref.Output == WindowChanges
}

const (
	// RowNo names a stream's dimension.
	RowNo = "row_no"
	// Arrival names the attribute that the server adds to a stream that has no time of its own.
	Arrival = "arrival"
)

// StreamShape returns the shape in which an expression sees a stream.
func StreamShape(name string, attrs []Attribute) plan.Shape {
	return plan.NewShape([]plan.Column{plan.Dimension(RowNo, 0, array.MaxCoordinate)}, ColumnsOf(attrs)).Qualified(name)
}

// IntAttribute returns an int64 attribute that is never null.
func IntAttribute(name string) Attribute {
	return Attribute{Name: name, Type: array.Int64, NotNull: true}
}

// AttrsOf returns a stream's attributes.
func (c *Catalogue) AttrsOf(ref Ref) []Attribute {
	o := c.ByName[ref.Name]
	windowEnd := IntAttribute("window_end")
	switch ref.Output {
	case Changes:
		return append([]Attribute{IntAttribute("diff")}, o.Attrs...)
	case Closed:
		if o.Gap > 0 {
			return append([]Attribute{windowEnd, IntAttribute("window_start")}, o.Attrs...)
		}
		return append([]Attribute{windowEnd}, o.Attrs...)
	case AllClosed:
		attrs := []Attribute{windowEnd}
		for _, a := range o.Attrs {
			a.NotNull = false // An empty window may give a row of nulls.
			attrs = append(attrs, a)
		}
		return attrs
	case WindowChanges:
		return append([]Attribute{windowEnd, IntAttribute("diff")}, o.Attrs...)
	case Late:
		return c.AttrsOf(o.Source)[:o.SourceAttrs]
	case Rejected:
		return []Attribute{IntAttribute("partition"), IntAttribute("offset"), {Name: "raw", Type: array.String}, {Name: "message", Type: array.String}}
	}
	return o.Attrs
}

// SourceShape returns the shape of o's stream as it was when o was created.
func (c *Catalogue) SourceShape(o *Object) plan.Shape {
	return StreamShape(o.Source.Name, c.AttrsOf(o.Source)[:o.SourceAttrs])
}

// FollowsWallClock reports whether a stream's own clock is the wall clock.
func (c *Catalogue) FollowsWallClock(ref Ref) bool {
	o := c.ByName[ref.Name]
	return ref.Output == Rejected || ref.Output == Changes && !o.Streamed || ref.Output == "" && o.Kind == Stream && o.Time == ""
}

// CheckNames refuses attributes that a stream cannot have.
func CheckNames(at syntax.Node, attrs []Attribute) error {
	taken := map[string]bool{RowNo: true}
	for _, a := range attrs {
		if taken[a.Name] {
			return sqlerr.At(at.Pos(), sqlerr.DuplicateName, "the stream would have two columns named %s", a.Name).WithHint("Rename one.")
		}
		taken[a.Name] = true
	}
	return nil
}
