package tabular

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"arrayd/array"
)

func init() {
	register(&Format{name: "parquet", endings: []string{".parquet", ".pq"}, open: openParquet})
}

type parquetFile struct {
	converter
	path     string
	file     *parquet.File
	headings []string
	decoders []parquetDecoder
	// droppedFraction warns, once, that a time was cut to whole seconds.
	droppedFraction func()
}

// parquetDecoder reads a value that is not null, and leaves its type to the caller.
type parquetDecoder func(parquet.Value) array.Value

func openParquet(file *os.File, options *Options) (source, error) {
	f := &parquetFile{path: options.Path, droppedFraction: sync.OnceFunc(func() { options.Warn(options.Path + ": " + fractionsDropped) })}
	if err := guarded(func() error { return f.readFooter(file) }); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return f, nil
}

func (f *parquetFile) readFooter(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if f.file, err = parquet.OpenFile(file, info.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true)); err != nil {
		return err
	}
	for _, field := range f.file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return fmt.Errorf("the column %s holds lists or records, and an attribute holds one value", field.Name())
		}
		t, decoder := f.decoderFor(field.Type())
		if decoder == nil {
			return fmt.Errorf("the column %s has the type %s, which AFL lacks", field.Name(), field.Type())
		}
		f.headings, f.stored, f.decoders = append(f.headings, field.Name()), append(f.stored, t), append(f.decoders, decoder)
	}
	return nil
}

func (f *parquetFile) names() []string { return f.headings }
func (f *parquetFile) shape() []int64  { return nil }

func (f *parquetFile) decoderFor(t parquet.Type) (array.Type, parquetDecoder) {
	var annotation format.LogicalTypeValue
	if logical := t.LogicalType(); logical != nil {
		annotation = logical.Value
	}
	switch logical := annotation.(type) {
	case nil:
		return f.plainDecoder(t.Kind())
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return array.String, decodeBytes
	case *format.IntType:
		if logical.IsSigned {
			signed, _ := array.ParseType(fmt.Sprint("int", logical.BitWidth))
			return signed, decodeInteger
		}
		unsigned, _ := array.ParseType(fmt.Sprint("uint", logical.BitWidth))
		return unsigned, decodeUnsigned
	case *format.DecimalType:
		return array.Double, func(v parquet.Value) array.Value { return decodeDecimal(v, logical.Scale) }
	case *format.DateType:
		return array.Datetime, func(v parquet.Value) array.Value { return array.Value{Int: int64(v.Int32()) * secondsPerDay} }
	case *format.TimestampType:
		return f.timestampDecoder(logical)
	}
	return 0, nil
}

const secondsPerDay = 24 * 60 * 60

func (f *parquetFile) plainDecoder(kind parquet.Kind) (array.Type, parquetDecoder) {
	switch kind {
	case parquet.Boolean:
		return array.Bool, decodeUnsigned
	case parquet.Int32:
		return array.Int32, decodeInteger
	case parquet.Int64:
		return array.Int64, decodeInteger
	case parquet.Float:
		return array.Float, func(v parquet.Value) array.Value { return array.Value{Float: float64(v.Float())} }
	case parquet.Double:
		return array.Double, func(v parquet.Value) array.Value { return array.Value{Float: v.Double()} }
	case parquet.Int96: // Spark's time: nanoseconds into a Julian day
		return array.Datetime, func(v parquet.Value) array.Value {
			const julian1970 = 2_440_588
			words := v.Int96()
			return array.Value{Int: (int64(words[2])-julian1970)*secondsPerDay + f.seconds(int64(words[1])<<32|int64(words[0]), time.Nanosecond)}
		}
	default:
		return array.Binary, decodeBytes
	}
}

func (f *parquetFile) timestampDecoder(logical *format.TimestampType) (array.Type, parquetDecoder) {
	unit := time.Nanosecond
	switch logical.Unit.Value.(type) {
	case *format.MilliSeconds:
		unit = time.Millisecond
	case *format.MicroSeconds:
		unit = time.Microsecond
	}
	if logical.IsAdjustedToUTC {
		return array.DatetimeTZ, func(v parquet.Value) array.Value {
			return array.Value{Int: array.PackTZ(f.seconds(v.Int64(), unit), 0)}
		}
	}
	return array.Datetime, func(v parquet.Value) array.Value { return array.Value{Int: f.seconds(v.Int64(), unit)} }
}

// seconds rounds a number of units down to whole seconds.
func (f *parquetFile) seconds(count int64, unit time.Duration) int64 {
	perSecond := int64(time.Second / unit)
	if count%perSecond != 0 {
		f.droppedFraction()
	}
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).Unix()
}

func decodeBytes(v parquet.Value) array.Value { return array.Value{Text: string(v.ByteArray())} }

func decodeInteger(v parquet.Value) array.Value {
	if v.Kind() == parquet.Int32 {
		return array.Value{Int: int64(v.Int32())}
	}
	return array.Value{Int: v.Int64()}
}

func decodeUnsigned(v parquet.Value) array.Value {
	if v.Kind() == parquet.Int32 {
		return array.Value{Int: int64(v.Uint32())}
	}
	return array.Value{Int: v.Int64()}
}

func decodeDecimal(v parquet.Value, scale int32) array.Value {
	unscaled := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		unscaled.SetInt64(decodeInteger(v).Int)
	} else if digits := v.ByteArray(); unscaled.SetBytes(digits).Bit(max(8*len(digits)-1, 0)) == 1 { // two's complement
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	number, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", unscaled, -scale), 64) // too large gives infinity
	return array.Value{Float: number}
}

func (f *parquetFile) scan(visit func([]array.Value) error) error {
	var count int64
	for _, group := range f.file.RowGroups() {
		if err := f.scanGroup(group, func(row []array.Value) error { count++; return visit(row) }); err != nil {
			return fmt.Errorf("%s: after row %d: %w", f.path, count, err)
		}
	}
	if count != f.file.NumRows() {
		return fmt.Errorf("%s: the file is damaged: it has %d of the %d rows that it declares", f.path, count, f.file.NumRows())
	}
	return nil
}

func (f *parquetFile) scanGroup(group parquet.RowGroup, visit func([]array.Value) error) error {
	return guarded(func() error {
		rows := group.Rows()
		defer rows.Close()
		stored, row := make([]parquet.Row, 256), make([]array.Value, len(f.decoders))
		for {
			n, readErr := rows.ReadRows(stored)
			for _, values := range stored[:n] {
				if err := f.decodeRow(row, values); err != nil {
					return err
				}
				if err := visit(row); err != nil {
					return err
				}
			}
			if errors.Is(readErr, io.EOF) {
				return nil
			} else if readErr != nil {
				return readErr
			}
		}
	})
}

func (f *parquetFile) decodeRow(row []array.Value, stored parquet.Row) (err error) {
	for i := range row {
		value := array.Value{Null: 1}
		if !stored[i].IsNull() {
			value = f.decoders[i](stored[i])
		}
		value.Type = f.stored[i]
		if row[i], err = f.convert(i, value); err != nil {
			return fmt.Errorf("column %s: %w", f.headings[i], err)
		}
	}
	return nil
}
