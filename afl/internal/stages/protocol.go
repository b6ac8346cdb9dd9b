package stages

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
)

// The server and its tasks talk through objects in the bucket. None outlives its query, and
// both sides are one build, so the messages are plain gob.

// stagePlan is what all tasks of a stage are told.
type stagePlan struct {
	Query     string
	Fragment  fragment
	Constants bind.Constants
	// Catalogue is the arrays that binding looks at.
	Catalogue []byte
	// Shared has an entry for each input, which is filled if the input is not divided.
	Shared []share
	Layout layout
	// Summaries has, for each input that an operator runs along, a batch from each task.
	Summaries [][][]byte
	// SumUp, if set, asks for such a batch and nothing else.
	SumUp *summing
	// Target and Schema are set if the cells are to become blocks of an array.
	Target []byte
	Schema array.Schema
	Memory int64
}

// summing asks a task to sum up its range of the input that an operator runs along. Columns is the wanted columns of the
// summary.
type summing struct {
	Input   int
	Columns plan.ColumnSet
}

// assignment is what one task is told.
type assignment struct {
	Keys   keyRange
	Shares []share
	// Errand, if set, takes the place of the stage's fragment.
	Errand Errand
}

// share is what a task reads of an input: blocks of a stored array, or parts of runs in the given order.
type share struct {
	Portion []byte
	Parts   []sortedRun
	Order   []exec.Key
}

// report is what one attempt did. It ends the attempt's file, and the receipt says where.
type report struct {
	Run sortedRun
	// Manifest lists the packs, if the task wrote blocks.
	Manifest string
	// Summary answers SumUp.
	Summary []byte
	// Result is that of an errand.
	Result any
	// CellsRead counts the cells that the task took from storage.
	CellsRead int64
	Notices   []notice.Notice
	// Busy is the task's whole time. Moving is the part of it spent writing and reading exchanges, and Bytes the size of
	// those.
	Busy, Moving time.Duration
	Bytes        int64
}

func sumReports(reports []report) (total report) {
	for _, r := range reports {
		total.Busy, total.Moving, total.Bytes = total.Busy+r.Busy, total.Moving+r.Moving, total.Bytes+r.Bytes
	}
	return total
}

// stopNote is why a stage was stopped. It has no Code if the server stopped it.
type stopNote struct{ Error sqlerr.Error }

// stoppedReceipt is the receipt of a task that met an error in the query, or found its stage stopped.
const stoppedReceipt = "stopped"

const receiptFormat = "%s %d %d %d"

func init() {
	for _, n := range []syntax.Node{
		&syntax.Call{}, &syntax.Name{}, &syntax.Version{}, &syntax.Literal{}, &syntax.Param{}, &syntax.Star{}, &syntax.List{}, &syntax.Alias{},
		&syntax.Ordered{}, &syntax.Unary{}, &syntax.Binary{}, &syntax.Between{}, &syntax.IsNull{}, &syntax.Cast{}, &syntax.Schema{},
		&syntax.In{}, &syntax.Case{},
	} {
		gob.Register(n)
	}
}

// portable copies the bits of each float parameter into its Int field, since gob would turn -0 into 0. [restored] undoes
// that.
func portable(c bind.Constants) bind.Constants {
	return withFloats(c, func(v *array.Value) { v.Int = int64(math.Float64bits(v.Float)) })
}

func restored(c bind.Constants) bind.Constants {
	return withFloats(c, func(v *array.Value) { v.Int, v.Float = 0, math.Float64frombits(uint64(v.Int)) })
}

func withFloats(c bind.Constants, change func(*array.Value)) bind.Constants {
	c.Params = slices.Clone(c.Params)
	for i, v := range c.Params {
		if v.Type == array.Float || v.Type == array.Double {
			change(&c.Params[i])
		}
	}
	return c
}

// build names the source that this program was made from, whatever its system and processor.
var build = sync.OnceValue(func() string {
	words := []string{"arrayd"}
	if info, ok := debug.ReadBuildInfo(); ok {
		words = append(words, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				words = append(words, setting.Value)
			}
		}
	}
	return strings.Join(words, " ")
})

// marshal returns a message after a line that names the build.
func marshal(message any) ([]byte, error) {
	data := bytes.NewBufferString(build() + "\n")
	err := gob.NewEncoder(data).Encode(message)
	return data.Bytes(), err
}

func unmarshal(data []byte, message any) error {
	author, body, _ := bytes.Cut(data, []byte("\n"))
	if string(author) != build() {
		return fmt.Errorf("the stage is from another build: this is %q, and it was written by %.100q", build(), author)
	}
	return gob.NewDecoder(bytes.NewReader(body)).Decode(message)
}

// freshName returns a key that no other attempt has.
func freshName(prefix string) string { return prefix + "-" + rand.Text() }

// stageObjects is the objects of one stage.
type stageObjects struct {
	*bucket.Bucket
	prefix string
}

const planName = "plan"

func (s stageObjects) plan() string { return s.prefix + planName }

func (s stageObjects) assignment(task int) string { return fmt.Sprint(s.prefix, task) }

func (s stageObjects) put(ctx context.Context, key string, message any) error {
	data, err := marshal(message)
	if err != nil {
		return err
	}
	return s.Put(ctx, key, data)
}

func (s stageObjects) get(ctx context.Context, key string, message any) error {
	data, err := s.Get(ctx, key)
	if err != nil {
		return err
	}
	return unmarshal(data, message)
}

// stop tells the stage's tasks to end, even if ctx has. Cause is nil unless a task gives it.
func (s stageObjects) stop(ctx context.Context, cause *sqlerr.Error) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	var note stopNote
	if cause != nil {
		note.Error = *cause
	}
	return s.put(ctx, s.prefix+"stop", note)
}

func (s stageObjects) stopped(ctx context.Context) (bool, error) {
	_, err := s.Get(ctx, s.prefix+"stop")
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// cause returns why a task gave [stoppedReceipt].
func (s stageObjects) cause(ctx context.Context) error {
	var note stopNote
	if err := s.get(ctx, s.prefix+"stop", &note); err != nil || note.Error.Code == "" {
		return sqlerr.New(sqlerr.IO, "a task found its stage stopped or gone: the workers must reach the server's bucket by the same URL")
	}
	return &note.Error
}

func (s stageObjects) readReport(ctx context.Context, receipt string, r *report) error {
	var file string
	var at bucket.Range
	if _, err := fmt.Sscanf(receipt, receiptFormat, &file, &at.Offset, &at.Length, &at.Checksum); err != nil || at.Length < 0 {
		return sqlerr.New(sqlerr.IO, "a task gave the receipt %.100q", receipt)
	}
	data, err := s.ReadRanges(ctx, s.prefix+file, at)
	if err != nil {
		return err
	}
	return unmarshal(data[0], r)
}
