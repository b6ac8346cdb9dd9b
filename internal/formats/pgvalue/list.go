package pgvalue

import (
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// NumericList is numeric[]. Like a numeric, it leaves the type of its items to the context.
const NumericList OID = 1231

// listOIDs gives the array type of each type. Only a parameter can be of one.
var listOIDs = map[OID]OID{
	Bool: 1000, Bytea: 1001, Name: 1003, Int2: 1005, Int4: 1007, Text: 1009, Bpchar: 1014, Varchar: 1015, Int8: 1016,
	Float4: 1021, Float8: 1022, Timestamp: 1115, Date: 1182, TimestampTZ: 1185, Numeric: NumericList,
}

func init() {
	for item, list := range listOIDs {
		info := Info{Name: infos[item].Name + "[]", Size: -1}
		if t := infos[item].Type; t != 0 {
			info.Type = array.ListOf(t)
		}
		infos[list] = info
	}
}

// parseList reads the binary form of an array: its number of dimensions, whether it has nulls, its items' type,
// the length and low bound of each dimension, and then each item after its length, which is -1 for a null.
func parseList(oid OID, t array.Type, data string) (array.Value, error) {
	const wordBytes = 4
	rest, complete := data, true
	word := func() (n int64) {
		if complete = complete && len(rest) >= wordBytes; complete {
			n, rest = Int(rest[:wordBytes]), rest[wordBytes:]
		}
		return n
	}
	dimensions, _, itemOID := word(), word(), OID(word())
	var count int64
	if dimensions > 1 {
		return array.Value{}, sqlerr.New(sqlerr.Unsupported, "a list has one dimension; this array has %d", dimensions)
	} else if dimensions == 1 {
		count, _ = word(), word()
	}
	complete = complete && dimensions >= 0 && count >= 0 && listOIDs[itemOID] == oid
	var items []array.Value
	for complete && int64(len(items)) < count {
		item, length := array.Value{Null: 1}, word()
		if complete = complete && -1 <= length && length <= int64(len(rest)); complete && length >= 0 {
			var err error
			if item, err = ParseBinary(itemOID, t, rest[:length]); err != nil {
				return array.Value{}, err
			}
			rest = rest[length:]
		}
		items = append(items, item)
	}
	if !complete || rest != "" {
		return array.Value{}, sqlerr.New(sqlerr.BadBinary, "this is not a binary %s: %s", infos[oid].Name, pgtext.Excerpt(data))
	}
	return array.List(t, items...), nil
}
