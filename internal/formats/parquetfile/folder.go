package parquetfile

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
)

// partitionKey is what a folder such as year=2020 says of all rows below it.
type partitionKey struct {
	heading string
	// value is a string or null, and t is the type that all folders' values of the key have.
	value array.Value
	t     array.Type
}

// nullPartition is how Hive, Spark and pyarrow name the folder of a key's nulls.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// loggedTables gives, by a pattern that marks their folders, the kinds of table whose folders
// also hold replaced and uncommitted rows. Only their logs tell which files count.
var loggedTables = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}

// isBookkeeping recognises what writers put beside the parts, such as _SUCCESS, _metadata and checksums.
func isBookkeeping(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, ".crc") || strings.HasSuffix(name, "_$folder$")
}

// isPart goes by a file's first bytes if its name does not say, as Hive's 000000_0 does not.
func isPart(path string) (bool, error) {
	if slices.Contains([]string{".parquet", ".pq"}, strings.ToLower(filepath.Ext(path))) {
		return true, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic, err
}

// walkTable visits the files at any depth below a folder, bookkeeping aside, with part-2 before part-10.
// It follows links.
func walkTable(folder string, visit func(path string, isPart bool) error) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	padded := make(map[string]string, len(entries))
	for _, entry := range entries {
		padded[entry.Name()] = padNumbers(entry.Name())
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(padded[a.Name()], padded[b.Name()]) })
	for _, entry := range entries {
		if isBookkeeping(entry.Name()) {
			continue
		}
		if err := walkEntry(filepath.Join(folder, entry.Name()), visit); err != nil {
			return err
		}
	}
	return nil
}

func walkEntry(path string, visit func(path string, isPart bool) error) error {
	switch info, err := os.Stat(path); {
	case err != nil:
		return err
	case info.IsDir():
		return walkTable(path, visit)
	case !info.Mode().IsRegular():
		return visit(path, false)
	}
	isParquet, err := isPart(path)
	if err != nil {
		return err
	}
	return visit(path, isParquet)
}

var digitRuns = lazyregexp.New(`\d+`)

func padNumbers(name string) string {
	return digitRuns().ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
}

// IsFolder reports whether a path is a folder that holds Parquet files and no others.
func IsFolder(folder string) bool {
	if startsWithOtherFile(folder) {
		return false
	}
	found := false
	err := walkTable(folder, func(_ string, isPart bool) error {
		if !isPart {
			return fs.ErrInvalid
		}
		found = true
		return nil
	})
	return err == nil && found
}

// startsWithOtherFile reports whether the first file that a folder lists is not Parquet. That spares sorting a great many samples.
func startsWithOtherFile(folder string) bool {
	listing, err := os.Open(folder)
	if err != nil {
		return false
	}
	defer listing.Close()
	entries, _ := listing.ReadDir(1) // the walk reports any error
	if len(entries) == 0 || !entries[0].Type().IsRegular() || isBookkeeping(entries[0].Name()) {
		return false
	}
	isParquet, err := isPart(filepath.Join(folder, entries[0].Name()))
	return err == nil && !isParquet
}

// findParts returns the files of the table in the folder input.Path.
func findParts(input *formats.Input) (parts []part, err error) {
	folder := input.Path
	for pattern, kind := range loggedTables {
		if marks, _ := fs.Glob(os.DirFS(folder), pattern); len(marks) > 0 { // the patterns are valid
			return nil, fmt.Errorf("%s is a table of %s, whose files may hold deleted rows: read it with that, and write plain Parquet", folder, kind)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "_temporary")); err == nil {
		input.Doubt("%s has a folder _temporary, so the job that writes it has not finished and rows may be missing: wait for it, or remove that folder", folder)
	}
	err = walkTable(folder, func(path string, isPart bool) error {
		if !isPart {
			input.Doubt("%s is not Parquet, and was left out: move it, or start its name with _", path)
			return nil
		}
		within, err := filepath.Rel(folder, filepath.Dir(path))
		parts = append(parts, part{path: path, keys: partitionKeys(within, input)})
		return err
	})
	if err == nil && len(parts) == 0 {
		err = fmt.Errorf("the folder %s holds no Parquet file", folder)
	}
	typePartitionKeys(parts)
	return parts, err
}

func partitionKeys(folders string, input *formats.Input) (keys []partitionKey) {
	for name := range strings.SplitSeq(folders, string(filepath.Separator)) {
		heading, text, isKey := strings.Cut(name, "=")
		switch {
		case isKey && text == nullPartition:
			keys = append(keys, partitionKey{heading: unescaped(heading), value: array.Value{Null: 1}})
		case isKey:
			keys = append(keys, partitionKey{heading: unescaped(heading), value: array.Value{Type: array.String, Text: unescaped(text)}})
		case name != ".":
			input.Notices.Inform(input.Path + ": the files of all folders in it were loaded, and only a folder named COLUMN=VALUE makes a column")
		}
	}
	return keys
}

// unescaped undoes escapes such as %2F. As in Hive, a % that starts none stands for itself.
func unescaped(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// typePartitionKeys makes a key an integer or a date if all its values are written as one.
func typePartitionKeys(parts []part) {
	types := map[string]array.Type{}
	for _, p := range parts {
		for _, key := range p.keys {
			if key.value.Null != 0 {
				continue
			}
			t := key.narrowestType()
			if cmp.Or(types[key.heading], t) != t {
				t = array.String
			}
			types[key.heading] = t
		}
	}
	for _, p := range parts {
		for i, key := range p.keys {
			p.keys[i].t = types[key.heading]
		}
	}
}

func (k partitionKey) narrowestType() array.Type {
	text := k.value.Text
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text && !formats.HeadsChromosomes(k.heading) {
		return array.Int64
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return array.Datetime
	}
	return array.String
}

// addPartitionKeys makes a column of each key in the file's path, unless the file stores that column too.
func (f *file) addPartitionKeys() {
	for _, key := range f.keys {
		if i := slices.IndexFunc(f.columns, func(c column) bool { return c.heading == key.heading }); i >= 0 {
			f.columns[i].expect(key)
			continue
		}
		repeated := new(chunk.Vector)
		repeated.SetConst(array.Value{Type: array.String, Text: key.value.Text, Null: key.value.Null})
		f.columns = append(f.columns, column{heading: key.heading, t: key.t, read: func(v *chunk.Vector, n int, _ array.Type) error {
			repeated.Flat(n, v)
			return nil
		}})
	}
}

// expect notes the value that the file's folder gives to a column which the file stores too.
func (c *column) expect(key partitionKey) {
	if key.value.Null != 0 || c.t != array.String && !c.t.IsInteger() {
		return // writers spell other values in many ways
	}
	expected, err := pgtext.Parse(c.t, key.value.Text)
	if err != nil {
		expected = key.value
	}
	c.expected = &expected
}

// contradiction returns the first of n values that is not what the file's folder says, once for each file.
func (c *column) contradiction(v *chunk.Vector, n int) *array.Value {
	for i := 0; c.expected != nil && i < n; i++ {
		if value := v.Value(i); value != *c.expected {
			c.expected = nil
			return new(value)
		}
	}
	return nil
}
