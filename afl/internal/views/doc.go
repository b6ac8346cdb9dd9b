// Package views keeps streams, transforms and continuous views. It has no evaluator of its own: it takes
// a view's expression apart, and binds each part again over other cells, so the ordinary operators do all the work.
//
// # An example
//
//	create stream S <k:int64, v:int64, ts:int64> with (time = ts);
//	create continuous view Top as sort(grouped_aggregate(filter(S, v > 0), sum(v) as total, k), total desc)
//
// Walking up from the stream, and reading each operator's traits, gives four parts:
//
//	source   S
//	head     filter              works row by row, so it needs to see each row only once
//	core     grouped_aggregate   decomposes into states, here a sum for each k, which the view stores
//	tail     sort                is whatever remains, and runs when the view is read
//
// Each insert is a step. The step binds the head and the core over just the new rows, and stores the
// states as an immutable run. A state here has k, the sum, and a count of rows:
//
//	insert into S values (1, 5, 10), (2, 7, 20), (1, -3, 30)   writes the run {(1, 5, 1), (2, 7, 1)}
//	insert into S values (1, 4, 40)                            writes the run {(1, 4, 1)}
//
// A step also merges runs of about one size, so that they stay few; these two become {(1, 9, 2), (2, 7, 1)}.
// A read merges the runs that there are, finishes the states, and binds the tail over the result.
// So scan(Top) gives (1, 9) and then (2, 7), and no row of S was kept.
//
// A view without a core stores the head's rows. A view with windows has a list of runs for each pane.
// A view over an array takes the cells that a commit added as its new rows, and subtracts those that it removed.
//
// # The packages
//
// This package binds the statements that define and control streams and views. Beneath it:
//
//	catalogue     the stored definitions, and the progress of each object
//	analysis      finds the source, head, core and tail of an expression
//	maintenance   makes steps, and reads views
//	feeds         INSERT, COPY, Kafka topics and subscribe
//	runs          writes and reads runs
//	results       caches what a read gave, until the view's next step
//	panes         the arithmetic of windows
//	costs         chooses the plan of a view with windows
//	kafka         the client of a topic
package views
