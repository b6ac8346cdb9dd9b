package stages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/internal/storage/store"
)

// stage is one execution of a piece, planned for one reader. If it has no piece, the server computes its cells.
type stage struct {
	job    *job
	number int
	piece  *piece
	fragment
	layout
	// feedsBroadcast means that it only makes an input that every task reads whole. Such a stage is not worth tasks unless it is large.
	feedsBroadcast bool
	inputs         []stageInput

	// node is the fragment as the server has bound it, and body is its plan. If binding failed, err says why.
	node plan.Node
	body *plan.Step
	err  error

	// target is set if the tasks are to write a version of an array.
	target *target
	// onServer means that the server computes the cells when they are read. Otherwise they are in runs.
	onServer bool
	// bodyTaken means that body has been opened, so a further reader needs a plan of its own.
	bodyTaken bool
	runs      []sortedRun
	reports   []report
}

// stageInput is an input of a piece, with what the server has planned for it.
type stageInput struct {
	input
	demand
	// boxes is set for a divided source, and supplier for a received input.
	boxes    []box
	supplier *stage
	step     *plan.Step
	// summaries is what the operator that runs along the input needs to know of each range.
	summaries demand
}

// target is a version that is being written.
type target struct {
	writer *store.Writer
	schema array.Schema
}

// newStage plans a piece and all that it reads. Form is how its reader takes it.
func (j *job) newStage(p *piece, d demand, form inputForm, feedsBroadcast bool) *stage {
	s := &stage{job: j, piece: p, fragment: p.fragment(d.conditions), layout: j.layout(d.want, form), feedsBroadcast: feedsBroadcast, inputs: make([]stageInput, len(p.inputs))}
	s.node, s.err = s.bind(j.binder, s)
	if s.err != nil {
		return s
	}
	s.body = s.plan(s.node)
	for i := range s.inputs {
		s.inputs[i].planSupply(j, feedsBroadcast)
	}
	j.planned = append(j.planned, s)
	s.number = len(j.planned)
	return s
}

// serverStage plans an operand that tasks read but cannot compute.
func (j *job) serverStage(o *operand, d demand, form inputForm) *stage {
	s := &stage{job: j, layout: j.layout(d.want, form), onServer: true}
	tree, err := o.Over(j.gatheredInputs(o)...)
	if err != nil {
		s.err = err
		return s
	}
	s.node = plan.Where(tree.Node, d.conditions...)
	s.body = s.plan(s.node)
	return s
}

func (j *job) layout(want plan.Request, form inputForm) layout {
	const sectionsPerTask = 16
	if len(want.Order.Keys) < len(form.Key) {
		want.Order = exec.By(form.Key...)
	}
	want.Columns = want.Columns.With(form.Key...)
	return layout{Want: want, Key: form.Key, Stable: form.Stable, SectionCells: max(1, int(j.taskCells)/sectionsPerTask)}
}

// rangesOf gives no summaries, since the server would have all of the input in one range.
func (s *stage) rangesOf(i int, operator plan.Decomposition) plan.Node {
	return observed{Node: plan.Held(operator.Shape(), nil), demand: &s.inputs[i].summaries}
}

// cellsOf returns input i as the server would read it if it ran the stage itself.
func (s *stage) cellsOf(i int, model plan.Node) plan.Node {
	in := &s.inputs[i]
	in.input = s.piece.inputs[i]
	if in.Origin != received {
		return observed{Node: in.at.Node, demand: &in.demand}
	}
	local := in.at.Node
	if in.AsStates {
		local = decomposed(in.at.Tree, plan.Exchange).Partial
	}
	return observed{demand: &in.demand, model: local, Node: arrival{shape: model.Shape(), form: in.inputForm, plan: func(want plan.Request) *plan.Step {
		label := fmt.Sprint("receive ", model.Shape().Names(want.Columns.List()))
		return &plan.Step{Label: label, Start: func(r *exec.Run) (exec.Stream, error) { return in.supplier.open(r, want.Order) }}
	}}}
}

// planSupply plans where an input's cells come from, once the demand on it is known.
func (in *stageInput) planSupply(j *job, feedsBroadcast bool) {
	if in.probed {
		in.want.Columns, in.conditions = in.at.shape().All(), nil
	}
	if in.want.Columns == nil { // as with_meta's metadata, if no value is read
		in.want.Columns = in.at.shape().Set()
	}
	in.conditions = slices.Concat(in.Where, in.conditions)
	switch {
	case in.Origin != received && in.Divided:
		in.boxes = boxesOf(in.at, in.conditions)
	case in.Origin != received:
	case in.from == nil:
		in.supplier = j.serverStage(in.at, in.demand, in.inputForm)
	default:
		in.supplier = j.newStage(in.from, in.demand, in.inputForm, feedsBroadcast || !in.Divided)
	}
	if s := in.supplier; s != nil {
		destination := "to every task"
		if in.Divided && s.err == nil {
			destination = "exchanged by " + strings.Join(s.node.Shape().Names(in.Key), ", ")
		}
		in.step = s.step(destination, func(r *exec.Run) (exec.Stream, error) { return exec.Concat(), s.run(r) })
	}
}

// step returns the stage's lines in explain, with the given way to start it.
func (s *stage) step(destination string, start func(*exec.Run) (exec.Stream, error)) *plan.Step {
	if s.err != nil {
		return &plan.Step{Label: s.err.Error(), Start: start}
	}
	step := &plan.Step{Label: "on the server, " + destination, Inputs: []*plan.Step{s.body}, Start: start}
	if s.piece == nil {
		return step
	}
	var divided []string
	for _, in := range s.inputs {
		if in.runsAlong != nil {
			divided = append(divided, in.describe()+", after a round to sum up each range")
		} else if in.Divided {
			divided = append(divided, in.describe())
		}
		if in.step != nil {
			step.Inputs = append(step.Inputs, in.step)
		}
	}
	step.Label = fmt.Sprintf("stage %d: tasks share %s; %s", s.number, strings.Join(divided, " and "), destination)
	step.Note = func() string {
		total := sumReports(s.reports)
		return fmt.Sprintf("tasks=%d busy=%.2fms exchanged=%s",
			len(s.reports), total.Busy.Seconds()*1000, strings.ReplaceAll(humanize.IBytes(uint64(total.Bytes)), " ", ""))
	}
	return step
}

func (in stageInput) describe() string {
	name := "build"
	switch {
	case in.Origin == stored:
		name = in.at.scan().Table.Name
	case in.Origin == received && in.supplier.piece == nil:
		return "the server's cells"
	case in.Origin == received:
		return fmt.Sprint("stage ", in.supplier.number)
	}
	if len(in.Key) == 0 {
		return name
	}
	return name + " by " + in.at.shape().Columns[in.Key[0]].Name
}

// cells returns how many of the input's cells the tasks would share. For a received input that is an estimate until its
// supplier has run.
func (in stageInput) cells() float64 {
	switch {
	case !in.Divided:
		return 0
	case in.supplier == nil:
		return cellsIn(in.boxes)
	case in.supplier.runs != nil:
		return countCells(in.supplier.runs)
	case in.supplier.piece != nil:
		return in.at.cells * in.supplier.scale()
	}
	return in.at.cells
}

// scale returns the factor that corrects the estimates made when the piece was cut, now that conditions and earlier
// stages have shown how many cells its inputs really have.
func (s *stage) scale() float64 {
	var cells float64
	for _, in := range s.inputs {
		cells += in.cells()
	}
	return cells / max(1, s.piece.dividedCells())
}

// load returns the most cells that pass any one of its operators.
func (s *stage) load() float64 { return s.scale() * max(s.piece.peak, s.piece.dividedCells()) }

// worthTasks reports whether the stage is large enough for the cluster. If the user chose the cluster, so is any stage
// that reads a stored or generated array, unless it only makes a broadcast input.
func (s *stage) worthTasks() bool {
	readsSource := slices.ContainsFunc(s.inputs, func(in stageInput) bool { return in.Divided && in.from == nil })
	return s.load() >= s.job.taskCells || s.job.forced && readsSource && !s.feedsBroadcast
}

// run runs the stages before s, and then s unless it is left to the server.
func (s *stage) run(r *exec.Run) error {
	if s.err != nil || s.onServer {
		return s.err
	}
	for _, in := range s.inputs {
		if in.step != nil {
			if _, err := in.step.Open(r); err != nil {
				return err
			}
		}
	}
	s.onServer = s.job.broken || !s.worthTasks()
	if s.onServer {
		return nil
	}
	err := s.submit(r)
	if s.job.canRecover(r, err) {
		s.onServer = true
		return nil
	}
	return err
}

// open returns the cells of a stage that has run.
func (s *stage) open(r *exec.Run, order exec.Order) (exec.Stream, error) {
	if !s.onServer {
		all := delivery{bucket: s.job.db.Bucket(), traffic: new(traffic), parts: within(s.runs, keyRange{}), order: s.Want.Order.Keys}
		return all.open(r, order)
	}
	inWantedOrder := len(order.Keys) == 0 || startsWith(s.Want.Order.Keys, order.Keys) && order.Whole == s.Want.Order.Whole
	if inWantedOrder && !s.bodyTaken {
		s.bodyTaken = true
		return s.body.Open(r)
	}
	again := s.layout
	again.Want.Order = order
	return again.plan(s.node).Open(r)
}

// write runs the stage, and adds its cells to a version.
func (s *stage) write(r *exec.Run, writer *store.Writer, schema array.Schema) error {
	s.target = &target{writer, schema}
	if err := s.run(r); err != nil {
		return err
	}
	if s.onServer {
		cells, err := s.open(r, s.Want.Order)
		if err != nil {
			return err
		}
		return write.Append(r, writer, schema, cells)
	}
	manifests := make([]string, len(s.reports))
	for i, report := range s.reports {
		manifests[i] = report.Manifest
	}
	return s.job.query.Adopt(r.Context(), writer, manifests...)
}
