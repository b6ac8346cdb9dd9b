package afl

import (
	"context"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/internal/connection"
	"arrayd/internal/storage/store"
)

// newCatalogue returns a snapshot as PostgreSQL's catalogue, for the client of ctx.
func newCatalogue(ctx context.Context, snapshot *store.Snapshot, derived bind.Derived) *pgcatalog.Catalogue {
	client := clientOf(ctx)
	return pgcatalog.New(pgcatalog.Source{
		User: client.User, ReadOnly: client.ReadOnly,
		Connection: func() connection.Info { return connection.Of(ctx) },
		Relations: func() ([]*pgcatalog.Relation, error) {
			relations, err := derived.Relations()
			for _, table := range snapshot.Tables() {
				relations = append(relations, pgcatalog.Array(table))
			}
			return relations, err
		},
	})
}
