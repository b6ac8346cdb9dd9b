package sqlerr

// CannotTakePart is the error of something that no rollback could undo, within a real transaction.
func CannotTakePart(what string) *Error {
	return New(InTransaction, "%s cannot be part of a transaction at REPEATABLE READ or SERIALIZABLE", what).
		WithHint("Run it outside BEGIN and COMMIT, which in most drivers means with autocommit on.")
}
