package codec

import (
	"slices"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

// mostWords bounds a dictionary, all of which is decoded for the first cell that is read.
const mostWords = 4096

// lightTrial is the number of texts after which a light encoder gives up on a dictionary if none has repeated, as no read's name does.
const lightTrial = 256

// dictionary holds each distinct text once, and a number for each cell.
type dictionary struct {
	count   int
	stored  decoder[string]
	codes   decoder[int64]
	words   []string
	scratch []int64
}

func writeDictionary(e *Encoder, dst []byte, values []string) ([]byte, bool) {
	if e.wordCodes == nil {
		e.wordCodes = map[string]int64{}
	}
	defer clear(e.wordCodes)
	var words []string
	e.codes = reuse.Resized(e.codes, len(values))
	for i, text := range values {
		if i > 0 && text == values[i-1] {
			e.codes[i] = e.codes[i-1]
			continue
		}
		code, known := e.wordCodes[text]
		if !known {
			if len(words) >= min(mostWords, len(values)/2) || e.light && len(words) == i && i == lightTrial {
				return dst, false
			}
			code, words = int64(len(words)), append(words, text)
			e.wordCodes[text] = code
		}
		e.codes[i] = code
	}
	dst, _ = writePlain(e, AppendCount(dst, len(words)), words)
	return e.appendInts(dst, e.codes), true
}

func openDictionary(in *Input, n int) decoder[string] {
	d := &dictionary{count: in.Count(min(n, mostWords))}
	d.stored, d.codes = openPlain(in, d.count), open(in, intEncodings, n)
	return d
}

func (d *dictionary) loadWords() error {
	if d.words != nil {
		return nil
	}
	words := make([]string, d.count)
	if err := d.stored.read(words, 0); err != nil {
		return err
	}
	d.words = words
	return nil
}

func (d *dictionary) read(dst []string, from int) error {
	return d.decode(dst, Cells{Span: Span{from, from + len(dst)}})
}

func (d *dictionary) gather(dst []string, cells []int32) error {
	return d.decode(dst, Cells{Only: cells})
}

func (d *dictionary) decode(dst []string, cells Cells) error {
	d.scratch = reuse.Resized(d.scratch, len(dst))
	if err := d.decodeCodes(d.scratch, cells); err != nil {
		return err
	}
	words, codes := d.words, d.scratch[:len(dst)]
	for i := range dst {
		dst[i] = words[codes[i]]
	}
	return nil
}

// decodeCodes sets dst to the cells' places in d.words, which it loads.
func (d *dictionary) decodeCodes(dst []int64, cells Cells) error {
	if err := d.loadWords(); err != nil {
		return err
	}
	if err := decode(d.codes, dst, cells); err != nil {
		return err
	}
	if least, greatest := kernel.MinMaxInts(dst); least < 0 || greatest >= int64(len(d.words)) {
		return Corrupt("words %d to %d are not all in a dictionary of %d", least, greatest, len(d.words))
	}
	return nil
}

// HasCodes reports whether the column is a dictionary, with no nulls.
func (c *Column) HasCodes() bool {
	_, ok := c.texts.(*dictionary)
	return ok && c.nulls == nil
}

// ReadCodes returns the words of a column that [Column.HasCodes], which never change,
// and sets dst to the place among them of each of the cells.
func (c *Column) ReadCodes(dst []int64, cells Cells) (words []string, err error) {
	d := c.texts.(*dictionary)
	err = d.decodeCodes(dst, cells)
	return d.words, err
}

// codesOf returns the codes of those of the sorted texts that are in the dictionary.
func (d *dictionary) codesOf(texts []string) ([]where.Range[int64], error) {
	if err := d.loadWords(); err != nil {
		return nil, err
	}
	var codes []int64
	for code, word := range d.words {
		if _, found := slices.BinarySearch(texts, word); found {
			codes = append(codes, int64(code))
		}
	}
	return where.OneOf(0, codes).Ints, nil
}
