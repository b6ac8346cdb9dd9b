package general

import (
	"fmt"
	"io"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/chunk"
	"arrayd/internal/confined"
	"arrayd/internal/formats/scidb"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "save(array, 'path', instance, 'format')",
		Help: "Writes the cells, in row-major order, to a file under the server's --files directory. The formats are those of input, and also " +
			"csv+, tsv+ and dcsv, which put the coordinates first. instance is ignored.",
		Example:  "save(build(<v:int64>[i=0:2], i*i), 'squares.tsv', format:'tsv+:l')",
		Keywords: []string{"instance", "format"},
		Traits:   traits.Traits{Purity: traits.Writes, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 50}},
		Command:  bindSave,
	})
}

func bindSave(c *bind.Call) (*bind.Command, error) {
	source, err := c.Input(2, 4)
	if err != nil {
		return nil, err
	}
	path, format, err := bindFile(c)
	if err != nil {
		return nil, err
	}
	target, err := textTarget(c, source.Shape().Schema())
	if err != nil {
		return nil, err
	}
	encoder, err := format.Encoder(target)
	return &bind.Command{StoresNothing: true, Source: source, Run: func(r *exec.Run, _ *store.Txn) (bind.Outcome, error) {
		var cells int64
		err := confined.Write(c.Files, path, func(file io.Writer) (err error) {
			cells, err = saveCells(r, source, encoder, file)
			return err
		})
		return bind.Outcome{Tag: fmt.Sprint("COPY ", cells)}, err
	}}, err
}

func saveCells(r *exec.Run, source plan.Node, encoder scidb.Encoder, file io.Writer) (cells int64, err error) {
	shape := source.Shape()
	stream, err := plan.Input(source, plan.Request{Columns: shape.All(), Order: exec.RowMajor(shape.Rank)}).Open(r)
	if err != nil {
		return 0, err
	}
	if _, err := io.WriteString(file, encoder.Header); err != nil {
		return 0, err
	}
	type encoded struct {
		bytes []byte
		cells int
		err   error
	}
	encode := func(b *chunk.Batch) encoded {
		bytes, err := encoder.Append(nil, b)
		return encoded{bytes, b.Len, err}
	}
	err = exec.InOrder(r, stream, func() func(*chunk.Batch) encoded { return encode }, func(batch encoded) error {
		if batch.err != nil {
			return batch.err
		}
		cells += int64(batch.cells)
		_, err := file.Write(batch.bytes)
		return err
	})
	if err == nil {
		_, err = io.WriteString(file, encoder.Footer)
	}
	return cells, err
}
