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
)

// ErrDamaged means that a file no longer holds what was synced to it.
var ErrDamaged = errors.New("it no longer holds what was written to it")

const witnessName = "WITNESS"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func isWitnessed(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasPrefix(name, "MANIFEST-")
}

// prefix describes the first bytes of a file.
type prefix struct {
	Name   string `json:"name"`
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc"`
}

func (p *prefix) add(data []byte) {
	p.Length += int64(len(data))
	p.CRC = crc32.Update(p.CRC, castagnoli, data)
}

// readPrefix describes up to limit bytes of a file.
func readPrefix(disk vfs.FS, dir, name string, limit int64) (prefix, error) {
	f, err := disk.Open(disk.PathJoin(dir, name))
	if err != nil {
		return prefix{}, err
	}
	defer f.Close()
	sum := crc32.New(castagnoli)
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
	synced []prefix
}

func openWitness(disk vfs.FS, dir string) (*witness, error) {
	f, err := disk.OpenReadWrite(disk.PathJoin(dir, witnessName), vfs.WriteCategoryUnspecified)
	return &witness{file: f}, err
}

func (w *witness) note(synced prefix) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(synced.Name)
	w.synced = append(w.synced, synced)
	list, err := json.Marshal(w.synced)
	if err != nil {
		return err
	}
	_, err = w.file.WriteAt(witnessLine(list), 0)
	return err
}

func witnessLine(list []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.Checksum(list, castagnoli), list)
}

func (w *witness) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(name)
}

func (w *witness) drop(name string) {
	w.synced = slices.DeleteFunc(w.synced, func(p prefix) bool { return p.Name == name })
}

func (w *witness) close() error { return errors.Join(w.file.Sync(), w.file.Close()) }

// readWitness returns what the witness in dir claims.
func readWitness(disk vfs.FS, dir string) ([]prefix, error) {
	f, err := disk.Open(disk.PathJoin(dir, witnessName))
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

// Verify checks that the logs and manifests in dir still hold what was synced to them.
// The directory may be in use.
func Verify(disk vfs.FS, dir string) error {
	claims, err := readWitness(disk, dir)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		found, err := readPrefix(disk, dir, claim.Name, claim.Length)
		if err == nil && found != claim {
			// A running Pebble may have just recycled the file under another name.
			if _, err = disk.Stat(disk.PathJoin(dir, claim.Name)); err == nil {
				return fmt.Errorf("%s: %w", disk.PathJoin(dir, claim.Name), ErrDamaged)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Seal writes the witness of a directory that is not in use, such as a checkpoint.
func Seal(disk vfs.FS, dir string) (err error) {
	names, err := disk.List(dir)
	if err != nil {
		return err
	}
	w, err := openWitness(disk, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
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
