package views

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views/feeds"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/brokers"
	"arrayd/internal/storage/store"
)

// Options configures a [Manager].
type Options struct {
	Resources exec.Resources
	Labels    *bind.LabelCache
	// Kafka says which brokers streams and sinks may connect to, and how.
	Kafka brokers.Access
	// Planner is nil without a cluster.
	Planner *stages.Planner
}

// Manager is all that the engine sees of the streams and views of one database. It implements [bind.DerivedCommands],
// and its methods may be called concurrently.
type Manager struct {
	maintainer     *maintenance.Maintainer
	allowedBrokers []string
}

// New returns the manager of a database, which from now on updates its views in every commit.
func New(db *store.DB, options Options) *Manager {
	maintainer := maintenance.New(db, maintenance.Options{
		Resources: options.Resources, Labels: options.Labels, Planner: options.Planner,
		OnStart: func(m *maintenance.Maintainer) {
			feeds.ReadTopics(m, options.Kafka)
			feeds.WriteTopics(m, options.Kafka)
		},
	})
	return &Manager{maintainer: maintainer, allowedBrokers: options.Kafka.Allowed}
}

// At returns the streams and views of a snapshot.
func (m *Manager) At(snapshot *store.Snapshot) bind.Derived { return m.maintainer.At(snapshot) }

// Copier returns what copies rows into the named stream, or nil if no stream, transform or view has the name.
func (m *Manager) Copier(snapshot *store.Snapshot, name string) (*feeds.Copier, error) {
	return feeds.NewCopier(m.maintainer, snapshot, name)
}

// Statement implements [bind.DerivedCommands].
func (m *Manager) Statement(b *bind.Binder, n syntax.Node) (*bind.Command, error) {
	if values, ok := n.(*syntax.Values); ok {
		return feeds.BindValues(maintenance.ReaderOf(b), b, values)
	}
	return bindDefinition(maintenance.ReaderOf(b), b, n.(*syntax.Definition), m.allowedBrokers)
}

// Insert implements [bind.DerivedCommands].
func (m *Manager) Insert(c *bind.Call, query syntax.Node, stream *syntax.Name) (*bind.Command, error) {
	return feeds.BindInsert(maintenance.ReaderOf(c.Binder), c, query, stream)
}

// Drop implements [bind.DerivedCommands].
func (m *Manager) Drop(c *bind.Call, name *syntax.Name) (*bind.Command, error) {
	return m.Statement(c.Binder, &syntax.Definition{Verb: "drop", Kind: c.Derived.Kind(name.Name), Name: name, At: c.Syntax.At})
}
