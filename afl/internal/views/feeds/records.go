package feeds

import (
	"slices"
	"strings"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// parsed is a record's row, or why it has none.
type parsed struct {
	row   []array.Value
	fault error
}

type record = kafka.Record[parsed]

func hasRow(r *record) bool { return r.Parsed.fault == nil && !r.Control }

func parserOf(o *catalogue.Object) kafka.Parser[parsed] {
	attrs := o.WritableAttrs()
	columns, timeColumn := catalogue.ColumnsOf(attrs), o.AttrIndex(o.Time)
	latestAllowed := int64(panes.NoClock)
	return func(value []byte, stamp int64) (parsed, int64) {
		row, err := kafka.ParseRow(o.Format, columns, timeColumn, value)
		// The step would refuse a null too, but finding its row would then take many steps.
		for c := 0; c < len(row) && err == nil; c++ {
			if attrs[c].NotNull && row[c].Null != 0 {
				err = maintenance.ErrNull(o, attrs[c])
			}
		}
		// It would refuse a time far ahead as well, but only after that had held back its partition behind all others.
		if err == nil && timeColumn >= 0 && row[timeColumn].Int > latestAllowed {
			if err = maintenance.CheckTime(o, row[timeColumn].Int); err == nil {
				latestAllowed = row[timeColumn].Int
			}
		}
		switch {
		case err != nil:
			return parsed{fault: err}, panes.NoClock
		case timeColumn < 0:
			return parsed{row: row}, stamp
		}
		return parsed{row: row}, row[timeColumn].Int
	}
}

// rowsOf returns the rows of those records that have one.
func rowsOf(o *catalogue.Object, records []record) *chunk.Batch {
	rows := newRows(o.WritableAttrs())
	if o.HasDatetime() {
		rows.Cols[o.AttrIndex(o.Time)].Type = array.Int64 // as it is parsed
	}
	for i := range records {
		if hasRow(&records[i]) {
			appendRow(rows, records[i].Parsed.row)
		}
	}
	return rows
}

// reject is a row of rejected(S).
type reject struct {
	Partition    int32
	Offset       int64
	Raw, Message string
}

func rejectsOf(records []record) (rejects []reject) {
	for i := range records {
		if r := &records[i]; r.Parsed.fault != nil {
			rejects = append(rejects, reject{r.Partition, r.Offset, asText(string(r.Value)), asText(r.Parsed.fault.Error())})
		}
	}
	return rejects
}

// asText returns any bytes as a string that clients can take.
func asText(raw string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(raw, "\ufffd"), "\x00", "\ufffd")
}

// isRowsFault reports whether an error is one that a bad row causes.
func isRowsFault(err error) bool {
	return err != nil && slices.Contains([]string{"22", "23", "54"}, sqlerr.Code(err)[:2])
}

// takeAll gives take all the records at once. If a bad row fails that, it gives each half by itself, and so on until the
// row is alone and can be marked as a reject. Take must change nothing when it fails.
func takeAll(records []record, take func([]record) error) error {
	err := take(records)
	switch half := len(records) / 2; {
	case !isRowsFault(err):
		return err
	case half > 0:
		if err := takeAll(records[:half], take); err != nil {
			return err
		}
		return takeAll(records[half:], take)
	}
	records[0].Parsed.fault = err
	return take(records)
}

func newRows(attrs []catalogue.Attribute) *chunk.Batch {
	rows := &chunk.Batch{Cols: make([]chunk.Vector, len(attrs))}
	for c, a := range attrs {
		rows.Cols[c].Type = a.Type
	}
	return rows
}

func appendRow(rows *chunk.Batch, row []array.Value) {
	for c, value := range row {
		rows.Cols[c].AppendValue(value)
	}
	rows.Len++
}
