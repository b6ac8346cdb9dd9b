package arrowstream

import (
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// dictionary has the words that a field's indexes stand for.
type dictionary struct {
	field field
	// words is nil until the stream has sent them.
	words *chunk.Vector
	bytes int
}

// readDictionary replaces the words of a dictionary.
func (r *Reader) readDictionary(header table, body []byte) error {
	if header.GetBoolSlot(slot(dictionaryIsDelta), false) {
		return sqlerr.New(sqlerr.Unsupported, "COPY does not read Arrow's dictionary deltas").WithHint("Send each dictionary whole.")
	}
	d := r.dictionaries[header.GetInt64Slot(slot(dictionaryID), 0)]
	if d == nil {
		return invalid("it has a dictionary that no column uses")
	}
	room := maxBody - (r.dictionaryBytes - d.bytes)
	stored := readRecord(header.child(dictionaryData), body).takeColumn(d.field.name, d.field.values)
	const mostBytesPerWord = 16 // apart from its text
	if stored.length > room/mostBytesPerWord {
		return errTooLong()
	}
	words := new(chunk.Vector)
	if err := decode(words, stored, 0, stored.length); err != nil {
		return err
	}
	bytes := max(words.Bytes(), len(body))
	if bytes > room {
		return errTooLong()
	}
	r.dictionaryBytes += bytes - d.bytes
	d.words, d.bytes = words, bytes
	return checkTexts(words, stored)
}

// takeValues takes a field's values from a record batch, or their indexes if it has a dictionary.
func (r *Reader) takeValues(batch *record, f field) (*column, error) {
	if f.indexes.kind == 0 {
		return batch.takeColumn(f.name, f.values), nil
	}
	indexes := batch.takeColumn(f.name, f.indexes)
	if indexes.words = r.dictionaries[f.dictionaryID].words; indexes.words == nil {
		return nil, invalid("the dictionary of %s does not come before its first record batch", f.name)
	}
	return indexes, nil
}
