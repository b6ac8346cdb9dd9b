package maintenance

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/storage/store"
)

// Command returns a statement that makes one step, as [Maintainer.Update] does.
func (m *Maintainer) Command(b *bind.Binder, outcome *bind.Outcome, start string, change func(*Step) error) *bind.Command {
	return m.command(b, outcome, scope{names: []string{start}}, change)
}

// DefinitionCommand returns a statement whose step creates, alters or drops the named object. Uses lists the arrays and
// objects that a new one reads.
func (m *Maintainer) DefinitionCommand(b *bind.Binder, outcome *bind.Outcome, name string, uses []string, change func(*Step) error) *bind.Command {
	return m.command(b, outcome, scope{names: []string{name}, uses: uses, redefines: true}, change)
}

func (m *Maintainer) command(b *bind.Binder, outcome *bind.Outcome, sc scope, change func(*Step) error) *bind.Command {
	return &bind.Command{Run: func(r *exec.Run, _ *store.Txn) (bind.Outcome, error) {
		notices, err := m.update(r.Context(), sc, change)
		for _, notice := range notices {
			b.Notices.Inform(notice)
		}
		return *outcome, err
	}}
}
