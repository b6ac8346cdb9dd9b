package connect

import (
	"context"

	"arrayd/internal/sqlerr"
)

// InTransaction reports whether the last statement left a transaction open, even if the connection has since been lost.
func (c *Conn) InTransaction() bool { return c.TxStatus() != 'I' }

// RunAtomically runs some statements as one commit, and again for as long as they conflict with another writer.
func (c *Conn) RunAtomically(ctx context.Context, statements string) error {
	for {
		err := c.Run(ctx, "BEGIN ISOLATION LEVEL SERIALIZABLE; "+statements+"; COMMIT")
		if err == nil {
			return nil
		}
		if failed := c.Run(ctx, "ROLLBACK"); failed != nil || Code(err) != sqlerr.Conflict {
			return err
		}
	}
}
