package catalogue

import (
	"errors"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/sqlerr"
)

// WritableAttrs returns the attributes of a stream that writers give.
func (o *Object) WritableAttrs() []Attribute {
	return slices.DeleteFunc(slices.Clone(o.Attrs), func(a Attribute) bool { return a.Name == Arrival })
}

// The kinds of object.
const (
	Stream    = "stream"
	Transform = "transform"
	View      = "view"
)

// Object is a definition. It never changes: alter makes another with the same ID.
type Object struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Attrs lists the attributes of a stream or a transform, or the columns that a view's output streams carry.
	Attrs []Attribute `json:"attrs"`

	StreamOptions
	ViewOptions
	// KeepsMilliseconds marks a stream whose time is a datetime, and whose retained rows have their exact times as well.
	KeepsMilliseconds bool `json:"keeps_ms,omitempty"`
	// Text is the expression of a view or a transform.
	Text string `json:"text,omitempty"`
	// TimeZone is that of the session that made the object, or "" for UTC. Times in Text that give no offset are read in it.
	TimeZone string `json:"time_zone,omitempty"`
	Split

	// Levels is the parsed expression as a chain: the source at 0, then each call around it, and the whole expression last.
	Levels []syntax.Node `json:"-"`
}

// Attribute is a column of a stream in its stored form.
type Attribute struct {
	Name    string     `json:"name"`
	Type    array.Type `json:"type"`
	NotNull bool       `json:"not_null,omitempty"`
	Count   bool       `json:"count,omitempty"`
	Labels  string     `json:"labels,omitempty"`
}

// AttributesOf returns the stored form of some columns.
func AttributesOf(columns []plan.Column) []Attribute {
	attrs := make([]Attribute, len(columns))
	for i, c := range columns {
		attrs[i] = Attribute{Name: c.Name, Type: c.ShownType(), NotNull: !c.Nullable, Count: c.Count, Labels: c.Labels}
	}
	return attrs
}

// ColumnsOf is the inverse of [AttributesOf].
func ColumnsOf(attrs []Attribute) []plan.Column {
	columns := make([]plan.Column, len(attrs))
	for i, a := range attrs {
		columns[i] = plan.Column{Name: a.Name, Type: a.Type, Nullable: !a.NotNull, Count: a.Count, Labels: a.Labels}
	}
	return columns
}

// AttrIndex returns the place of the named attribute in o.Attrs, or -1.
func (o *Object) AttrIndex(name string) int {
	return slices.IndexFunc(o.Attrs, func(a Attribute) bool { return a.Name == name })
}

// ErrNameInUse is the error of a statement that would give o's name to something else.
func ErrNameInUse(o *Object) error {
	return sqlerr.New(sqlerr.ArrayExists, "there is already a %s %s", o.Kind, o.Name)
}

// HasDatetime reports whether a stream's time is an attribute of the type datetime.
func (o *Object) HasDatetime() bool {
	return o.Time != "" && o.Attrs[o.AttrIndex(o.Time)].Type == array.Datetime
}

// Forever is the retention of all rows.
const Forever = -1

// The engines that a view can be set to. Auto is also the plan of a view that leaves the choice to the server.
const (
	Auto          = tasks.Auto
	LocalEngine   = tasks.Local
	ClusterEngine = tasks.OnCluster
)

// StreamOptions holds the options of a stream, as docs/streams.md describes them. Durations are milliseconds, and 0 is
// off.
type StreamOptions struct {
	Time     string `json:"time,omitempty"`
	MaxAhead int64  `json:"max_ahead,omitempty"`
	Idle     int64  `json:"idle,omitempty"`
	Retain   int64  `json:"retain,omitempty"`
	Producer string `json:"producer,omitempty"`
	Sequence string `json:"sequence,omitempty"`
	Kafka    string `json:"kafka,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Format   string `json:"format,omitempty"`
	Start    string `json:"start,omitempty"`
	// Key is an option of a sink, which has Kafka and Topic too.
	Key string `json:"key,omitempty"`

	NaNAsNull bool `json:"nan_as_null,omitempty"`
}

// ViewOptions holds the options of a view, in the same way.
type ViewOptions struct {
	panes.Geometry
	TTL       int64  `json:"ttl,omitempty"`
	TTLColumn string `json:"ttl_column,omitempty"`
	Plan      string `json:"plan,omitempty"`
	Engine    string `json:"engine,omitempty"`
	MaxSlide  int64  `json:"max_slide,omitempty"`
}

// IsSink reports whether o is a transform whose rows go to a Kafka topic.
func (o *Object) IsSink() bool { return o.Kind == Transform && o.Kafka != "" }

// Brokers returns the addresses in a stream's kafka option.
func (o *Object) Brokers() []string {
	return strings.FieldsFunc(o.Kafka, func(r rune) bool { return r == ',' || r == ' ' })
}

// NameInError puts o's name before an error in its expression. It drops the error's position, which is in the
// definition's text and not in that of the statement that failed.
func NameInError(o *Object, err error) error {
	if cause, ok := errors.AsType[*sqlerr.Error](err); ok {
		return sqlerr.New(cause.Code, "%s %s: %w", o.Kind, o.Name, err).WithHint(cause.Hint)
	}
	return err
}
