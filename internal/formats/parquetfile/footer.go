package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic, encryptedMagic = "PAR1", "PARE"

var errEncrypted = errors.New("the file is encrypted: write it again without encryption")

// readMetadata decodes the footer. A file ends with the footer, its length in 4 bytes, and the magic that it starts with.
func readMetadata(file io.ReaderAt, size int64) (*format.FileMetaData, error) {
	var head [4]byte
	var tail [8]byte
	if size < int64(len(head)+len(tail)) {
		return nil, notParquet(fmt.Errorf("it has only %d bytes", size))
	}
	footerEnd := size - int64(len(tail))
	_, headErr := file.ReadAt(head[:], 0)
	_, tailErr := file.ReadAt(tail[:], footerEnd)
	footerSize := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case headErr != nil || tailErr != nil:
		return nil, errors.Join(headErr, tailErr)
	case string(head[:]) == encryptedMagic:
		return nil, errEncrypted
	case string(head[:]) != magic || string(tail[4:]) != magic:
		return nil, notParquet(fmt.Errorf("it does not start and end with %s", magic))
	case footerSize > footerEnd-int64(len(head)):
		return nil, notParquet(errors.New("its footer is longer than the file"))
	}
	footer := make([]byte, footerSize)
	if _, err := file.ReadAt(footer, footerEnd-footerSize); err != nil {
		return nil, err
	}
	metadata := new(format.FileMetaData)
	err := thrift.Unmarshal(new(thrift.CompactProtocol), footer, metadata)
	switch {
	case metadata.EncryptionAlgorithm.Value != nil: // only the columns are encrypted, and a signature follows the footer
		return nil, errEncrypted
	case err != nil:
		return nil, notParquet(err)
	case len(metadata.Schema) == 0:
		return nil, notParquet(errors.New("it has no schema"))
	}
	return metadata, nil
}

func notParquet(cause error) error {
	return fmt.Errorf("the file is cut short, damaged or not Parquet: %w", cause)
}

// storedColumns returns the schema's columns, which follow its root, once it knows that every row group has them all.
func storedColumns(metadata *format.FileMetaData) ([]format.SchemaElement, error) {
	columns := metadata.Schema[1:]
	for _, column := range columns {
		switch kind := column.Type; {
		case !kind.Valid || column.NumChildren.V > 0 || column.RepetitionType.V == format.Repeated:
			return nil, fmt.Errorf("the column %s holds lists or records, and an attribute holds one value", column.Name)
		case kind.V < format.Boolean || kind.V > format.FixedLenByteArray || kind.V == format.FixedLenByteArray && column.TypeLength.V <= 0:
			return nil, damaged("the column %s has no valid type", column.Name)
		}
	}
	if declared := int(metadata.Schema[0].NumChildren.V); declared != len(columns) {
		return nil, damaged("its schema has %d of the %d columns that it declares", len(columns), declared)
	}
	for _, group := range metadata.RowGroups {
		if len(group.Columns) != len(columns) {
			return nil, damaged("a row group has %d of the %d columns", len(group.Columns), len(columns))
		}
	}
	return columns, nil
}

// annotationOf returns a column's logical type, or nil if it has none. Old writers give only a converted type.
// It reports false for one of those that stands for nothing that can be read.
func annotationOf(column format.SchemaElement) (annotation any, isKnown bool) {
	if column.LogicalType.Value != nil || !column.ConvertedType.Valid {
		return column.LogicalType.Value, true
	}
	converted := column.ConvertedType.V
	for t, integer := range integerTypes {
		if integer.converted == converted {
			return &format.IntType{BitWidth: integer.bits, IsSigned: !t.IsUnsigned()}, true
		}
	}
	switch converted {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}, true
	case deprecated.Decimal:
		return &format.DecimalType{Scale: column.Scale.V, Precision: column.Precision.V}, true
	case deprecated.Date:
		return &format.DateType{}, true
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}, true
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}, true
	}
	return nil, false
}

// typeName describes a column's type for a message.
func typeName(column format.SchemaElement) string {
	if column.LogicalType.Value != nil {
		return column.LogicalType.String()
	}
	names := map[deprecated.ConvertedType]string{deprecated.TimeMillis: "TIME", deprecated.TimeMicros: "TIME", deprecated.Bson: "BSON", deprecated.Interval: "INTERVAL"}
	if name, isNamed := names[column.ConvertedType.V]; isNamed {
		return name
	}
	return fmt.Sprintf("%s with the converted type %d", column.Type.V, column.ConvertedType.V)
}
