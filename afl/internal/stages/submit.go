package stages

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/internal/storage/taskio"
)

// submit has tasks run the stage, and keeps their reports.
func (s *stage) submit(r *exec.Run) error {
	query, err := s.job.start(r)
	if err != nil {
		return err
	}
	for _, in := range s.inputs {
		if in.supplier != nil && in.supplier.onServer {
			if err := in.supplier.upload(r, query); err != nil {
				return err
			}
		}
	}

	p, assignments, err := s.assign(r.Context(), query)
	if err != nil {
		return err
	}
	for i, in := range s.inputs {
		if in.runsAlong == nil {
			continue
		}
		asking := p
		asking.SumUp = &summing{Input: i, Columns: in.summaries.want.Columns}
		reports, err := s.round(r, fmt.Sprint(query.Prefix(), s.number, "-", i, "/"), asking, assignments)
		if err != nil {
			return err
		}
		for _, report := range reports {
			p.Summaries[i] = append(p.Summaries[i], report.Summary)
		}
	}
	if s.reports, err = s.round(r, fmt.Sprint(query.Prefix(), s.number, "/"), p, assignments); err != nil {
		return err
	}
	for _, report := range s.reports {
		s.runs = append(s.runs, report.Run)
		r.CellsRead.Add(report.CellsRead)
	}
	return nil
}

// round has the cluster do a task for each assignment.
func (s *stage) round(r *exec.Run, prefix string, p stagePlan, assignments []assignment) ([]report, error) {
	ctx, at, start, tasks := r.Context(), stageObjects{s.job.db.Bucket(), prefix}, time.Now(), len(assignments)
	if err := at.put(ctx, at.plan(), p); err != nil {
		return nil, err
	}
	if err := inParallel(tasks, func(i int) error { return at.put(ctx, at.assignment(i), assignments[i]) }); err != nil {
		return nil, err
	}
	// This stops speculative attempts that are still running, or all tasks if the statement is cancelled.
	// If the note cannot be written, they stop when they see that the query has ended.
	defer func() { _ = at.stop(ctx, nil) }()
	receipts, err := s.job.cluster.Runner.Run(ctx, at.URLOf(at.plan()), tasks)
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case err == nil && len(receipts) != tasks:
		err = fmt.Errorf("%d tasks gave %d receipts", tasks, len(receipts))
	case err == nil && slices.Contains(receipts, stoppedReceipt):
		return nil, at.cause(ctx)
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.IO, "the cluster failed to run stage %d: %w", s.number, err)
	}

	reports := make([]report, tasks)
	if err := inParallel(tasks, func(i int) error { return at.readReport(ctx, receipts[i], &reports[i]) }); err != nil {
		return nil, err
	}
	s.job.finished(reports, time.Since(start))
	return reports, nil
}

// upload puts the cells that the server computes where tasks can read them.
func (s *stage) upload(r *exec.Run, query *taskio.Query) error {
	written := sortedRun{File: freshName(query.Prefix() + "server")}
	err := s.job.db.Bucket().Write(r.Context(), written.File, func(out io.Writer) error {
		cells, err := s.open(r, s.Want.Order)
		if err == nil {
			written.Sections, err = writeRun(r, cells, s.layout, out, new(traffic))
		}
		return err
	})
	if err == nil { // After a failure the server may run the next stage itself, and must then compute these cells again.
		s.onServer, s.runs = false, []sortedRun{written}
	}
	return err
}

// assign returns what the tasks are to be told.
func (s *stage) assign(ctx context.Context, query *taskio.Query) (p stagePlan, assignments []assignment, err error) {
	divisions := s.divide()
	p = stagePlan{
		Query: query.ID(), Fragment: s.fragment, Layout: s.layout, Constants: portable(s.job.binder.Constants()),
		Memory: s.job.cluster.TaskMemory, Summaries: make([][][]byte, len(s.inputs)),
	}
	if s.target != nil {
		p.Schema = s.target.schema
		p.Target = query.Target(s.target.writer, s.sourceGrid())
	}
	if p.Catalogue, err = query.Encode(ctx, s.job.catalogue...); err != nil {
		return p, nil, err
	}
	if p.Shared, err = s.shares(ctx, query, false, division{}); err != nil {
		return p, nil, err
	}
	assignments = make([]assignment, len(divisions))
	return p, assignments, inParallel(len(divisions), func(i int) (err error) {
		assignments[i].Keys = divisions[i].keys
		assignments[i].Shares, err = s.shares(ctx, query, true, divisions[i])
		return err
	})
}

// shares returns an entry for each input. It fills the entries of the divided inputs if divided is set, and otherwise
// those of the broadcast inputs.
func (s *stage) shares(ctx context.Context, query *taskio.Query, divided bool, d division) (_ []share, err error) {
	shares := make([]share, len(s.inputs))
	for i, in := range s.inputs {
		if in.Divided == divided && err == nil {
			shares[i], err = in.share(ctx, query, d)
		}
	}
	return shares, err
}

// division is one task's part of the divided inputs. It is a range of the partition key or, if there is no key, some
// blocks or sections of the only divided input.
type division struct {
	keys   keyRange
	blocks *store.Portion
	runs   []sortedRun
}

func (s *stage) divide() (divisions []division) {
	n := s.job.tasks(s.load(), s.scale()*s.piece.work)
	switch source := &s.inputs[0]; {
	case !s.piece.keyUnchosen:
		return s.divideByKey(n)
	case source.Origin == built:
		source.Key = []int{longEnough(source.boxes, source.at.shape().Rank, n)}
		s.Inputs[0].Form.Key = source.Key
		return s.divideByKey(n)
	case source.Origin == stored:
		for _, blocks := range source.portion(keyRange{}).Split(n) {
			divisions = append(divisions, division{blocks: blocks})
		}
	default:
		all := source.supplier.runs[0]
		for some := range slices.Chunk(all.Sections, len(all.Sections)/n+1) {
			divisions = append(divisions, division{runs: []sortedRun{{all.File, some}}})
		}
	}
	if len(divisions) == 0 { // even no cells may have a result
		return make([]division, 1)
	}
	return divisions
}

func (s *stage) divideByKey(n int) (divisions []division) {
	var marks []mark
	for _, in := range s.inputs {
		switch {
		case !in.Divided:
		case in.supplier == nil:
			marks = append(marks, marksAlong(in.boxes, in.Key[0], n)...)
		default:
			for _, run := range in.supplier.runs {
				for _, section := range run.Sections {
					marks = append(marks, mark{section.First, float64(section.Cells)})
				}
			}
		}
	}
	for _, keys := range rangesOf(marks, n) {
		divisions = append(divisions, division{keys: keys})
	}
	return divisions
}

// longEnough returns the first dimension that has n values, or else the longest.
func longEnough(boxes []box, rank, n int) (best int) {
	most := 0.0
	for d := range rank {
		if values, _ := spread(boxes, d); min(values, float64(n)) > most {
			best, most = d, min(values, float64(n))
		}
	}
	return best
}

// portion returns the blocks of a stored input that may have wanted cells in a range.
func (in stageInput) portion(keys keyRange) *store.Portion {
	return in.at.scan().Cells.Portion(where.Pointers(slices.Concat(in.conditions, keys.on(in.Key))))
}

// share returns what a task reads of an input.
func (in stageInput) share(ctx context.Context, query *taskio.Query, d division) (s share, err error) {
	switch in.Origin {
	case stored:
		if d.blocks == nil {
			d.blocks = in.portion(d.keys)
		}
		s.Portion, err = query.Encode(ctx, d.blocks)
	case received:
		if d.runs == nil {
			d.runs = in.supplier.runs
		}
		s.Parts, s.Order = within(d.runs, d.keys), in.supplier.Want.Order.Keys
	case built:
	}
	return s, err
}

// sourceGrid returns the chunk lengths of the stored array whose dimensions the result has, if there is one.
func (s *stage) sourceGrid() []uint64 {
	for _, in := range s.inputs {
		if in.Origin == stored && slices.Equal(in.at.scan().Table.Schema.Dims, s.target.schema.Dims) {
			return in.at.scan().Table.ChunkLengths()
		}
	}
	return nil
}

// inParallel makes n requests of the bucket, enough at once to hide their latency.
func inParallel(n int, request func(i int) error) error {
	const atOnce = 16
	var requests errgroup.Group
	requests.SetLimit(atOnce)
	for i := range n {
		requests.Go(func() error { return exec.Guard(func() error { return request(i) }) })
	}
	return requests.Wait()
}
