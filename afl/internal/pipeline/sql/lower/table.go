package lower

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// table returns the relation that a name in FROM stands for, and the name as that spells it.
func (l *lowerer) table(t *ast.TableName) (*relation, string) {
	if t.Schema.Text == "" {
		if r := l.commonTable(t.Name); r != nil {
			return r, t.Name.Folded()
		}
	}
	if found := l.arrayName(t); found != "" {
		return l.relationOf(name(t, found)), found
	}
	if r := l.systemTable(t); r != nil {
		return r, t.Name.Folded()
	}
	panic(l.noSuchRelation(t))
}

// ArrayName returns the name of the array, view or stream that a table's name would find in FROM.
func ArrayName(b *bind.Binder, id ast.Name) (_ string, err error) {
	defer sqlerr.Recover(&err)
	l, table := &lowerer{binder: b}, &ast.TableName{Name: id, At: id.At}
	if found := l.arrayName(table); found != "" {
		return found, nil
	}
	return "", l.noSuchRelation(table)
}

// isPublic reports whether a name is in the one schema that holds all arrays.
func isPublic(t *ast.TableName) bool { return t.Schema.Text == "" || t.Schema.Folded() == "public" }

// arrayName returns the name of the array, view or stream that a table's name means, or "" if there is none.
func (l *lowerer) arrayName(t *ast.TableName) string {
	if !isPublic(t) {
		return ""
	}
	if written := t.Name.Text; l.exists(written) && (written == t.Name.Folded() || !l.exists(t.Name.Folded())) {
		return written // as spelling would find, without listing what may be many arrays
	}
	return spelling(t.Name, l.arrayNames())
}

func (l *lowerer) exists(name string) bool {
	_, stored := l.binder.Snapshot.Table(name)
	return stored && !strings.HasPrefix(name, store.HiddenPrefix) || l.binder.Derived.Kind(name) != ""
}

func (l *lowerer) arrayNames() []string {
	names := append(l.binder.Derived.Names(), array.Chromosomes, array.Strands)
	for _, table := range l.binder.Snapshot.Tables() {
		names = append(names, table.Name)
	}
	return names
}

func (l *lowerer) noSuchRelation(t *ast.TableName) *sqlerr.Error {
	if err := l.binder.Derived.Damage(); err != nil { // the name may be a view's
		return sqlerr.From(err)
	}
	hint := sqlerr.Suggest(t.Name.Text, l.arrayNames())
	if regions := l.arrayName(&ast.TableName{Name: ast.Name{Text: region.RegionsOf(t.Name.Text), At: t.At}}); regions != "" {
		hint = "The dataset's regions are " + regions + "."
	}
	return sqlerr.At(t.Pos(), sqlerr.NoSuchArray, `relation "%s" does not exist`, strings.TrimPrefix(t.Schema.Text+"."+t.Name.Text, ".")).WithHint(hint)
}
