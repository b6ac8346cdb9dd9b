package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/array"
	"arrayd/internal/genome/region"
)

// An attribute shadows the dimension of its name, as after apply(A, left, left - 100), and is
// written in its place. This file deals with what else must then change.

// isShadowed reports whether a name is that of both a dimension and an attribute of the result.
func (j *job) isShadowed(name string) bool {
	return j.dimension(name) != absent && j.attribute(name) != absent
}

// needsRelocation reports whether the result is regions whose shadowing attributes cannot just be
// written: new ends move the summit and the blocks, and a strand that is a number needs its label.
func (j *job) needsRelocation() bool {
	sameName := func(a, b array.Dimension) bool { return a.Name == b.Name }
	if !slices.EqualFunc(j.schema.Dims, array.RegionSchema(nil).Dims, sameName) {
		return false
	}
	if j.isShadowed("strand") {
		if strand := j.schema.Attrs[j.attribute("strand")]; strand.Type.IsInteger() && strand.Labels == "" {
			return true
		}
	}
	isWritten := func(name string) bool { return j.attribute(name) != absent && (!j.Format.isBrief || name == j.Value) }
	return slices.ContainsFunc(region.Landmarks, isWritten) && (j.isShadowed("left") || j.isShadowed("right"))
}

// relocate, if there is need, changes the query so that its shadowing left, right and strand become the coordinates.
// Every region operator does that to its operand, and widening by nothing does no more.
func (j *job) relocate(ctx context.Context) error {
	if !j.needsRelocation() {
		return nil
	}
	// A file may have names of chromosomes and samples that no dimension can, so these pass under other names.
	query, restore := j.query, "%s"
	for _, name := range []string{"chr", "sid"} {
		if j.isShadowed(name) {
			held := name
			if name == "chr" {
				held = "string(chr)"
			}
			query = fmt.Sprintf("discard(apply(%s, export_held_%s, %s), %[2]s)", query, name, held)
			restore = fmt.Sprintf("discard(apply(%s, %s, export_held_%[2]s), export_held_%[2]s)", restore, name)
		}
	}
	j.isRelocated = true
	before := *j
	if err := j.describe(ctx, fmt.Sprintf(restore, "region_slop("+query+", 0, 0)")); err != nil {
		return err
	}
	for _, a := range j.schema.Attrs {
		if before.attribute(a.Name) == absent {
			j.repeats = append(j.repeats, a.Name)
		}
	}
	return nil
}

// hideRelocation takes the operator that [job.relocate] added, which the user never wrote, out of an error's message.
func hideRelocation(err error) {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		refusal.Message = strings.TrimPrefix(refusal.Message, "region_slop: ")
	}
}
