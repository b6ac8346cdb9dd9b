package views

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// mostDepth limits the length of a chain of views and transforms, and mostReaders how many may read one stream.
const mostDepth, mostReaders = 16, 1024

// bindDefinition binds create, alter and drop. The statement is checked now, so that a fault is reported early, and
// again in its step, because the definitions may have changed in between.
func bindDefinition(reader *maintenance.Reader, b *bind.Binder, d *syntax.Definition, allowedBrokers []string) (*bind.Command, error) {
	tag := strings.ToUpper(d.Title())
	if why := reasonToSkip(reader, d); why != "" {
		return b.Skip(tag, why), nil
	}
	var change func(*maintenance.Step) error
	var created catalogue.Split
	var err error
	switch d.Verb {
	case "create":
		var o *catalogue.Object
		if o, err = define(reader, b, d, allowedBrokers); err == nil {
			created = o.Split
		}
		change = func(s *maintenance.Step) error {
			if isReplaced(s.Reader, d) {
				if err := s.Drop(&syntax.Definition{Verb: "drop", Kind: d.Kind, Name: d.Name, At: d.At}); err != nil {
					return err
				}
			}
			o, err := define(s.Reader, b, d, allowedBrokers)
			if err != nil {
				return err
			}
			return s.Create(o)
		}
	case "alter":
		_, err = altered(reader, d)
		change = func(s *maintenance.Step) error {
			o, err := altered(s.Reader, d)
			if err != nil {
				return err
			}
			return s.Alter(o)
		}
	default:
		_, err = reader.LookUp(d.Name, d.Kind)
		change = func(s *maintenance.Step) error { return s.Drop(d) }
	}
	command := reader.Maintainer.DefinitionCommand(b, &bind.Outcome{Tag: tag, Written: []string{d.Name.Name}}, d.Name.Name, created.Uses, func(s *maintenance.Step) error {
		if reasonToSkip(s.Reader, d) != "" {
			return nil
		}
		return change(s)
	})
	run := command.Run
	command.Run = func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		if err := reader.Maintainer.CatchUp(r.Context(), reader.Catalogue, created.Source); err != nil {
			return bind.Outcome{}, err
		}
		return run(r, txn)
	}
	return command, err
}

// reasonToSkip says why a statement with if exists or if not exists has nothing to do, or returns "".
func reasonToSkip(reader *maintenance.Reader, d *syntax.Definition) string {
	_, isStored := reader.Arrays.Table(d.Name.Name)
	switch isTaken := isStored || reader.Kind(d.Name.Name) != ""; {
	case d.IfNotExists && isTaken:
		return "the name " + d.Name.String() + " is taken"
	case d.IfExists && !isTaken && reader.Damage() == nil:
		return "there is no " + d.Kind + " " + d.Name.String()
	}
	return ""
}

// isReplaced reports whether a create statement takes the place of an object. That must be of the same kind.
func isReplaced(reader *maintenance.Reader, d *syntax.Definition) bool {
	return d.OrReplace && reader.Kind(d.Name.Name) == d.Kind
}

// define checks a create statement, and returns its object, which has no ID yet.
func define(reader *maintenance.Reader, b *bind.Binder, d *syntax.Definition, allowedBrokers []string) (*catalogue.Object, error) {
	o := &catalogue.Object{Name: d.Name.Name, Kind: d.Kind, TimeZone: b.Zone.Name()}
	c := reader.Binder(o).Loose(d.Title(), d.At)
	if _, err := c.Target(d.Name); err != nil {
		return nil, err
	}
	if other := reader.ByName[o.Name]; other != nil && !isReplaced(reader, d) {
		return nil, catalogue.ErrNameInUse(other)
	}
	if _, stored := reader.Arrays.Table(o.Name); stored {
		return nil, sqlerr.At(d.Name.At, sqlerr.ArrayExists, "there is already an array %s", o.Name)
	}
	switch o.Kind {
	case catalogue.Stream:
		return o, defineStream(reader, c, o, d, allowedBrokers)
	case catalogue.Transform:
		return o, cmp.Or(analysis.AnalyseHead(reader.Snapshot, c.Binder, o, d.Body), setSinkOptions(c, o, d.Options, allowedBrokers), checkLimits(reader, o))
	}
	if err := analysis.Analyse(reader.Snapshot, c.Binder, o, d.Body); err != nil {
		return nil, err
	}
	if err := cmp.Or(setViewOptions(c, o, d.Options), checkLimits(reader, o)); err != nil {
		return nil, err
	}
	if err := reader.CheckOptions(c, o); err != nil {
		return nil, err
	}
	return o, reader.CheckOrder(o, b.Notices)
}

// checkLimits counts o into its chain of views, and refuses it if the chain is too long or its stream has too many
// readers.
func checkLimits(reader *maintenance.Reader, o *catalogue.Object) error {
	readers := 1
	for _, other := range reader.Users[o.Source.Name] {
		if other.Streamed && other.Source == o.Source {
			readers++
		}
	}
	o.Depth++
	switch {
	case o.Depth > mostDepth:
		return sqlerr.New(sqlerr.OverLimit, "%s would end a chain of %d views and transforms; the limit is %d", o.Name, o.Depth, mostDepth)
	case readers > mostReaders:
		return sqlerr.New(sqlerr.OverLimit, "%s has %d views and transforms, which is the limit", o.Source.Name, mostReaders)
	}
	return nil
}

func defineStream(reader *maintenance.Reader, c *bind.Call, o *catalogue.Object, d *syntax.Definition, allowedBrokers []string) (err error) {
	if o.Attrs, err = declaredAttrs(reader, c, d.Body); err != nil {
		return err
	}
	if err := setStreamOptions(c, o, d.Options, allowedBrokers); err != nil {
		return err
	}
	if o.Time == "" {
		o.Attrs = append(o.Attrs, catalogue.IntAttribute(catalogue.Arrival))
	}
	o.KeepsMilliseconds = o.HasDatetime()
	return catalogue.CheckNames(d.Body, o.Attrs)
}

// declaredAttrs returns the attributes in a schema, or those that an array or a stream was declared with.
func declaredAttrs(reader *maintenance.Reader, c *bind.Call, n syntax.Node) ([]catalogue.Attribute, error) {
	if name, ok := n.(*syntax.Name); ok && reader.Kind(name.Name) == catalogue.Stream {
		return reader.ByName[name.Name].WritableAttrs(), nil
	}
	schema, err := c.Schema(n)
	if err != nil {
		return nil, err
	}
	if literal, ok := n.(*syntax.Schema); ok {
		if !literal.Dataframe || slices.ContainsFunc(literal.Attrs, func(a syntax.AttrDecl) bool { return a.Default != nil }) {
			return nil, c.Errorf(n, sqlerr.Syntax, "a stream has attributes alone, with no dimensions and no defaults")
		}
	}
	attrs := catalogue.AttributesOf(plan.ShapeOf(schema).Attrs())
	if slices.ContainsFunc(attrs, func(a catalogue.Attribute) bool { return a.Name == catalogue.Arrival }) {
		return nil, c.Errorf(n, sqlerr.DuplicateName, "the name %s is kept for the time that the server gives a row", catalogue.Arrival)
	}
	return attrs, nil
}

// altered checks an alter statement, and returns the object as it is to be.
func altered(reader *maintenance.Reader, d *syntax.Definition) (*catalogue.Object, error) {
	old, err := reader.LookUp(d.Name, d.Kind)
	if err != nil {
		return nil, err
	}
	c, o := reader.Binder(old).Loose(d.Title(), d.At), *old
	if o.Kind == catalogue.Stream && d.Body == nil {
		return &o, alterStreamOptions(c, &o, d.Options)
	}
	if o.Kind == catalogue.Stream {
		more, err := declaredAttrs(reader, c, d.Body)
		if err == nil && slices.ContainsFunc(more, func(a catalogue.Attribute) bool { return a.NotNull }) {
			return nil, errOptions(c, "an added attribute must be nullable")
		}
		o.Attrs = slices.Concat(o.Attrs, more)
		return &o, cmp.Or(err, catalogue.CheckNames(d.Body, o.Attrs))
	}
	if err := alterViewOptions(c, &o, d.Options); err != nil {
		return nil, err
	}
	return &o, reader.CheckOptions(c, &o)
}
