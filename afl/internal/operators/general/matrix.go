package general

import (
	"github.com/dustin/go-humanize"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
)

// matrixValue is the column of a matrix's one attribute.
const matrixValue = 2

// bindNumericMatrix checks the number of arguments, and binds the first as an array with two dimensions and one number in a cell.
func bindNumericMatrix(c *bind.Call, least, most int) (plan.Node, error) {
	matrix, err := c.GridInput(least, most)
	if err != nil {
		return nil, err
	}
	if shape := matrix.Shape(); shape.Rank != 2 || len(shape.Attrs()) != 1 || !shape.Columns[matrixValue].Type.IsNumeric() {
		return nil, c.Errorf(c.Args[0], sqlerr.TypeMismatch, "a matrix has two dimensions and one attribute, a number; got %s", shape.Outline()).
			WithHint("project chooses an attribute, and reshape changes the dimensions.")
	}
	return matrix, nil
}

// reserveMatrix takes memory for a part of a matrix that cannot be spilled. What names the part in the error.
func reserveMatrix(memory *budget.Budget, bytes int64, operator, what string) error {
	if needed := memory.Used() + bytes; !memory.Insist(bytes) {
		return sqlerr.New(sqlerr.OutOfMemory, "%s: holding %s takes %s, more than is free of the %s for queries",
			operator, what, humanize.IBytes(uint64(needed)), humanize.IBytes(uint64(memory.Limit()))).
			WithHint("Use a smaller matrix, as regrid makes, or give the server more --memory.")
	}
	return nil
}
