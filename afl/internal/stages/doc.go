// Package stages runs the large parts of a statement as tasks on other machines.
//
// A statement is first bound as usual, and the [rules] then cut its syntax into pieces: chains
// of operators that give the right cells when each task runs them on a share of the input. A
// task binds its piece again, with stand-ins for the inputs, so the ordinary operators do all
// the work. Whatever has no rule runs on the server, over stand-ins for the pieces below it.
//
// Shares are ranges of a key. A stored array is cut along a dimension, and needs no moving.
// Cells that an operator needs by another key go through an exchange, which is a sort cut in
// two: each task of one stage writes its cells in order, the server chooses ranges from the
// files' indexes, and each task of the next stage merges its range of them all.
//
// An operator that runs along the key, as a running total does, first has a round in which
// each task sums up its range.
//
// A stage whose input turns out to be small runs on the server, from the same plan.
package stages
