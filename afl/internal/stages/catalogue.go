package stages

import (
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/storage/store"
)

// catalogueFor returns the arrays that a task needs in order to bind any part of a statement. An array comes with its
// cells if binding reads labels or bounds from it, and empty if only its schema matters. Tasks know nothing of views, so
// ok is false if the statement needs a view's schema or states.
func catalogueFor(statement *bind.Tree) (portions []*store.Portion, ok bool) {
	needsCells := map[string]bool{}
	if !noteConsulted(statement, needsCells) {
		return nil, false
	}
	return portionsOf(statement.Binder().Snapshot, needsCells), true
}

// noteConsulted notes the arrays that binding a statement consults, and whether it needs their cells. It reports false
// if the statement needs a view.
func noteConsulted(statement *bind.Tree, needsCells map[string]bool) bool {
	b := statement.Binder()
	for level := range statement.All() {
		for _, consulted := range level.Consults {
			if b.Derived.Kind(consulted.Name) != "" {
				return false
			}
			needsCells[consulted.Name] = needsCells[consulted.Name] || !consulted.SchemaOnly
		}
		if level.Node == nil {
			continue
		}
		for _, column := range level.Node.Shape().Columns {
			if column.Origin != nil {
				return false
			}
			needsCells[column.Labels] = true
		}
	}
	return true
}

func portionsOf(snapshot *store.Snapshot, needsCells map[string]bool) (portions []*store.Portion) {
	for _, name := range slices.Sorted(maps.Keys(needsCells)) {
		if table, stored := snapshot.Table(name); stored {
			latest, _ := table.At(0) // which every array has
			portion := latest.Portion(nil)
			if !needsCells[name] {
				portion = portion.Empty()
			}
			portions = append(portions, portion)
		}
	}
	return portions
}
