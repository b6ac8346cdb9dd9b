package tabular

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Result is what a load has stored.
type Result struct {
	Cells  int64
	Schema array.Schema
}

// loader is one load.
type loader struct {
	Options
	conn *connect.Conn
	name string // quoted
}

// Load loads a file into the array of the given name.
func Load(ctx context.Context, conn *connect.Conn, name string, options Options) (Result, error) {
	l := &loader{Options: options, conn: conn, name: lex.QuoteName(name)}
	arrays, err := conn.Names(ctx, "arrays")
	if err != nil {
		return Result{}, err
	}
	exists := slices.Contains(arrays, name)
	if exists && !l.Append && !l.Replace {
		return Result{}, sqlerr.New(sqlerr.ArrayExists, "the array %s exists", name).WithHint("Give --append or --replace.")
	}
	file, err := l.openFile()
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // ends a scan
	s, err := l.Format.open(file, &l.Options)
	if err != nil {
		return Result{}, err
	}
	if exists && l.Append {
		return l.appendTo(ctx, s)
	}
	return l.create(ctx, s, exists)
}

// openFile returns a file that can be read more than once, copying a pipe to get one.
func (l *loader) openFile() (*os.File, error) {
	pipe := l.Stdin
	if l.Path == "-" {
		l.Path = "stdin"
	} else {
		file, err := os.Open(l.Path)
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		pipe = file
	}
	copied, err := os.CreateTemp("", "arrayd-load-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(copied.Name()); err == nil {
		_, err = io.Copy(copied, pipe)
	}
	if err != nil {
		copied.Close()
		return nil, fmt.Errorf("%s: %w", l.Path, err)
	}
	return copied, nil
}

func (l *loader) create(ctx context.Context, s source, exists bool) (result Result, err error) {
	var declared array.Schema
	if l.Schema != "" {
		if declared, err = l.conn.ParseSchema(ctx, l.Schema); err != nil {
			return result, fmt.Errorf("--schema: %w", err)
		}
	}
	if len(declared.Dims) > 0 && len(l.Dims) > 0 {
		return result, errors.New("both --dims and --schema name the dimensions: give them once")
	}
	p, err := newPlan(s, declared, l.Dims)
	if err != nil {
		return result, err
	}
	staging := "loading_" + rand.Text()
	// Once there is an array to tidy away, an interrupt stops only the COPY.
	steady := context.WithoutCancel(ctx)
	if err := l.conn.Run(steady, "create array "+staging+" "+quoted(p.schema).String()); err != nil {
		return result, err
	}
	result.Schema = p.schema
	if result.Cells, err = l.copyInto(ctx, staging, p); err != nil {
		return result, errors.Join(err, l.conn.Run(steady, "remove("+staging+")"))
	}
	return result, l.publish(steady, staging, p.schema, exists)
}

// publish makes the staging array the one that was asked for. An array of the same
// schema gets a new version, and one of another is removed.
func (l *loader) publish(ctx context.Context, staging string, schema array.Schema, exists bool) error {
	discard := "remove(" + staging + ")"
	if exists {
		old, err := l.conn.Schema(ctx, "scan("+l.name+")")
		if err == nil && withoutChunks(old).String() == withoutChunks(schema).String() {
			return errors.Join(l.conn.Run(ctx, "store("+staging+", "+l.name+")"), l.conn.Run(ctx, discard))
		}
		if err == nil {
			err = l.conn.Run(ctx, "remove("+l.name+")")
		}
		if err != nil {
			return errors.Join(err, l.conn.Run(ctx, discard))
		}
	}
	if err := l.conn.Run(ctx, "rename("+staging+", "+l.name+")"); err != nil {
		return fmt.Errorf("the cells are in the array %s, which could not be renamed: %w", staging, err)
	}
	return nil
}

func (l *loader) appendTo(ctx context.Context, s source) (Result, error) {
	schema, err := l.conn.Schema(ctx, "scan("+l.name+")")
	if err != nil {
		return Result{}, err
	}
	if schema.Dataframe {
		return Result{}, fmt.Errorf("%s is a dataframe, which a file cannot be added to", l.name)
	}
	p, err := newPlan(s, schema, nil)
	if err != nil {
		return Result{}, fmt.Errorf("cannot add to %s %s: %w", l.name, withoutChunks(schema), err)
	}
	if p.columns[0] == rowNumber || s.shape() != nil {
		if p.offsets[0], err = l.nextCoordinate(ctx, schema.Dims[0]); err != nil {
			return Result{}, err
		}
	}
	cells, err := l.copyInto(ctx, l.name, p)
	return Result{Cells: cells, Schema: schema}, err
}

// nextCoordinate returns the coordinate after the last that is in use along the array's first dimension.
func (l *loader) nextCoordinate(ctx context.Context, first array.Dimension) (int64, error) {
	dims, err := l.conn.Records(ctx, "dimensions("+l.name+")")
	if err != nil {
		return 0, err
	}
	high, err := strconv.ParseInt(dims[0]["high"], 10, 64)
	return max(high+1, first.Low), err
}

func withoutChunks(schema array.Schema) array.Schema {
	schema.Dims = slices.Clone(schema.Dims)
	for i := range schema.Dims {
		schema.Dims[i].Chunk, schema.Dims[i].Overlap = 0, 0
	}
	return schema
}

// quoted returns a schema whose text can be part of a statement.
func quoted(schema array.Schema) array.Schema {
	schema.Dims, schema.Attrs = slices.Clone(schema.Dims), slices.Clone(schema.Attrs)
	for i, d := range schema.Dims {
		schema.Dims[i].Name = lex.QuoteName(d.Name)
	}
	for i, a := range schema.Attrs {
		schema.Attrs[i].Name = lex.QuoteName(a.Name)
	}
	return schema
}
