// Package stages runs the large parts of a statement as tasks on other machines.
//
// There is no second evaluator. A statement is first bound as usual. Its tree is then cut into
// pieces: chains of operators that give the right cells when each task runs them on a share of
// the input. A task binds its piece again over its own share, so the ordinary operators do all the
// work. Each operator says in its [traits.Division] which cells it needs together. What is not in
// any piece runs on the server, over the results of the pieces below it.
//
// # An example
//
//	sort(aggregate(filter(A, v > 0), avg(v), j), v_avg)
//
// A is stored, with the dimensions i and j. The filter takes each cell by itself, so any share of A's
// blocks will do for a task, and it joins the piece that reads A. The aggregate needs together
// the cells that agree in j, which a share of blocks does not promise. But an average decomposes
// into a sum and a count, and those are few, so the statement becomes:
//
//	stage 1   tasks share A's blocks     filter, then a sum and a count for each j
//	          an exchange by j
//	stage 2   tasks share ranges of j    merge the sums and counts, divide, and sort
//	server                               merge the tasks' sorted cells, and number them
//
// The sort belongs to the server, but asks its input for an order, and a stage can give any.
//
// The columns by which tasks share a piece's input are its partition key: here none in stage 1,
// and j in stage 2. A stored array is cut along a dimension where it lies. Other cells go through
// an exchange, which is a sort cut in two: each task of one stage writes its cells in the order of
// the key, the server chooses ranges from the files' indexes, and each task of the next stage merges
// its range from all the files.
//
// An operator that runs along the key, as a running total does, first has a round in which
// each task sums up its range. A stage whose input turns out to be small runs on the server,
// from the same plan.
//
// A stage may also consist of errands, whose input is not in the database. That is how tasks read a Kafka topic.
package stages
