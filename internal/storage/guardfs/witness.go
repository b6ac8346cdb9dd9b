package guardfs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/storage/checksum"
)

// WitnessName is the name of the witness in Pebble's directory.
const WitnessName = "WITNESS"

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

func isWitnessed(name string) bool {
	return isLog(name) || strings.HasPrefix(name, "MANIFEST-")
}

// prefix describes the first bytes of a file.
type prefix struct {
	Name   string `json:"name"`
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc"`
}

func (p *prefix) add(data []byte) {
	p.Length += int64(len(data))
	p.CRC = crc32.Update(p.CRC, checksum.Table, data)
}

// readPrefix describes up to limit bytes of a file.
func readPrefix(disk vfs.FS, dir, name string, limit int64) (prefix, error) {
	f, err := disk.Open(disk.PathJoin(dir, name))
	if err != nil {
		return prefix{}, err
	}
	defer f.Close()
	sum := crc32.New(checksum.Table)
	length, err := io.Copy(sum, io.LimitReader(f, limit))
	return prefix{Name: name, Length: length, CRC: sum.Sum32()}, err
}

// witness is a file that lists the synced prefixes of Pebble's logs and manifests. It is
// written after each sync but not itself synced, so it costs a commit next to nothing.
// After a loss of power it may be old, and then claims less than is true, or torn, and
// then claims nothing.
type witness struct {
	mu     sync.Mutex
	file   vfs.File
	synced []prefix // of the files that this process writes
	// inherited is what an earlier process claimed of its files, which Pebble may still need.
	inherited []prefix
}

// inheritWitness returns a witness that goes on claiming what the one in dir does.
func inheritWitness(disk vfs.FS, dir string) (*witness, error) {
	claims, err := readWitness(disk, dir)
	if err != nil {
		return nil, err
	}
	// A file that is gone was not needed, or else [Verify] would have refused the directory.
	names, err := disk.List(dir)
	isGone := func(claim prefix) bool { return !slices.Contains(names, claim.Name) }
	return &witness{inherited: slices.DeleteFunc(claims, isGone)}, err
}

func (w *witness) open(disk vfs.FS, dir string) error {
	f, err := disk.OpenReadWrite(disk.PathJoin(dir, WitnessName), vfs.WriteCategoryUnspecified)
	if err == nil {
		w.file = f
	}
	return err
}

// begin notes a new file, of which nothing is synced yet.
func (w *witness) begin(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.synced = append(w.synced, prefix{Name: name})
}

func (w *witness) note(synced prefix) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(synced.Name)
	w.synced = append(w.synced, synced)
	list, err := json.Marshal(slices.Concat(w.inherited, w.synced))
	if err != nil {
		return err
	}
	_, err = w.file.WriteAt(witnessLine(list), 0)
	return err
}

// syncedLength returns how much of a file is synced, if this process writes that file.
func (w *witness) syncedLength(name string) (length int64, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.synced {
		if p.Name == name {
			return p.Length, true
		}
	}
	return 0, false
}

func witnessLine(list []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", checksum.Of(list), list)
}

func (w *witness) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(name)
}

func (w *witness) drop(name string) {
	hasName := func(p prefix) bool { return p.Name == name }
	w.synced, w.inherited = slices.DeleteFunc(w.synced, hasName), slices.DeleteFunc(w.inherited, hasName)
}

// readWitness returns what the witness in dir claims.
func readWitness(disk vfs.FS, dir string) ([]prefix, error) {
	f, err := disk.Open(disk.PathJoin(dir, WitnessName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(content, []byte("\n"))
	_, list, _ := bytes.Cut(line, []byte(" "))
	if !bytes.HasPrefix(content, witnessLine(list)) {
		return nil, nil
	}
	var claims []prefix
	err = json.Unmarshal(list, &claims)
	return claims, err
}

// seal writes the witness of a directory that is not in use.
func seal(disk vfs.FS, dir string) (err error) {
	names, err := disk.List(dir)
	if err != nil {
		return err
	}
	var w witness
	if err := w.open(disk, dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.file.Sync(), w.file.Close()) }()
	for _, name := range names {
		if !isWitnessed(name) {
			continue
		}
		whole, err := readPrefix(disk, dir, name, math.MaxInt64)
		if err != nil {
			return err
		}
		if err := w.note(whole); err != nil {
			return err
		}
	}
	return nil
}
