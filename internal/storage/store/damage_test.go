package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/internal/chunk/block"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/guardfs"
)

const testPebbleDir = testDir + "/" + datadir.PebbleDir

// afterKill returns the disk as the end of the process would leave it.
func afterKill(disk *vfs.MemFS) *vfs.MemFS {
	return disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))})
}

// pebbleFiles returns the paths of Pebble's files whose names contain a text, in order.
func pebbleFiles(t *testing.T, disk vfs.FS, text string) (paths []string) {
	t.Helper()
	names, err := disk.List(testPebbleDir)
	check(t, err)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if strings.Contains(name, text) {
			paths = append(paths, disk.PathJoin(testPebbleDir, name))
		}
	}
	return paths
}

func segmentPath(t *testing.T, db *DB, id uint64) string {
	t.Helper()
	files, err := db.tableFiles()
	check(t, err)
	return filesBySegment(files)[id].path
}

func replaceFile(t *testing.T, disk vfs.FS, path string, content []byte) {
	t.Helper()
	f, err := disk.Create(path, vfs.WriteCategoryUnspecified)
	check(t, err)
	_, err = f.Write(content)
	check(t, errors.Join(err, f.Close()))
}

// losses are the ways to lose a file or its end.
var losses = map[string]func(t *testing.T, disk vfs.FS, path string){
	"deleted": func(t *testing.T, disk vfs.FS, path string) { check(t, disk.Remove(path)) },
	"emptied": func(t *testing.T, disk vfs.FS, path string) { replaceFile(t, disk, path, nil) },
	"halved": func(t *testing.T, disk vfs.FS, path string) {
		content := readFile(t, disk, path)
		replaceFile(t, disk, path, content[:len(content)/2])
	},
}

func wantDamage(t *testing.T, err error, words string) {
	t.Helper()
	if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want damage that mentions %q", err, words)
	}
}

// TestLostFiles loses each file of a database that was killed after each step of a workload.
// Each loss gives an error or changes nothing.
func TestLostFiles(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db := open(t, smallSizes(disk))
	for i, step := range workload(t, 2) {
		check(t, step(db))
		want, killed := mustDump(t, db), afterKill(disk)
		paths := pebbleFiles(t, killed, "")
		if i%4 != 0 { // tables are many and alike
			paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".sst") })
		}
		for _, path := range paths {
			for how, lose := range losses {
				t.Run(fmt.Sprintf("step=%d/%s/%s", i, disk.PathBase(path), how), func(t *testing.T) {
					t.Parallel()
					damagedDisk := afterKill(killed)
					lose(t, damagedDisk, path)
					wantErrorOrSame(t, damagedDisk, want)
				})
			}
		}
	}
}

func TestLostLogIsRefusedUntilGivenUp(t *testing.T) {
	for how, lose := range losses {
		t.Run(how, func(t *testing.T) {
			disk := vfs.NewCrashableMem()
			db := open(t, smallSizes(disk))
			check(t, put(t, db, "FLUSHED", line, Replace, lineRows(0, 100, 0)))
			check(t, pebbleOf(db).Flush())
			want := mustDump(t, db)
			check(t, put(t, db, "RECENT", line, Replace, lineRows(0, 5, 0)))
			killed := afterKill(disk)
			log := slices.Max(pebbleFiles(t, killed, ".log"))
			lose(t, killed, log)

			witness := killed.PathJoin(testPebbleDir, guardfs.WitnessName)
			for range 2 { // a refusal must not destroy the evidence
				_, err := Open(testDir, smallSizes(killed))
				wantDamage(t, err, log)
				if refusal, _ := errors.AsType[*sqlerr.Error](err); !strings.Contains(refusal.Hint, "delete "+witness) {
					t.Fatalf("the hint gives no way on: %s", refusal.Hint)
				}
			}
			check(t, killed.Remove(witness))
			wantState(t, open(t, smallSizes(killed)), want)

			lose(t, disk, log)
			report, err := db.Check(t.Context())
			check(t, err)
			wantDamage(t, errors.Join(report.Damage...), log)
			wantDamage(t, BackUp(db, "/backup"), log)
		})
	}
}

// TestFlushedLogsAreNotMissed also stands for a witness that is older than Pebble's own removal of a log.
func TestFlushedLogsAreNotMissed(t *testing.T) {
	disk := vfs.NewMem()
	db := open(t, smallSizes(disk))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 5, 0)))
	want := mustDump(t, db)
	check(t, db.Close())
	for _, log := range pebbleFiles(t, disk, ".log") {
		check(t, disk.Remove(log))
	}
	wantState(t, open(t, smallSizes(disk)), want)
}

func TestLostMarkerCostsNoTable(t *testing.T) {
	disk := vfs.NewMem()
	db := open(t, smallSizes(disk))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 100, 0)))
	want := mustDump(t, db)
	check(t, db.Close())
	marker := pebbleFiles(t, disk, "marker.manifest")[0]
	check(t, disk.Remove(marker))
	_, err := Open(testDir, smallSizes(disk))
	wantDamage(t, err, "marker.manifest")
	replaceFile(t, disk, marker, nil)
	wantState(t, open(t, smallSizes(disk)), want)
}

func TestLostSegmentSparesOtherArrays(t *testing.T) {
	names := []string{"A", "B", "C"}
	for how, lose := range losses {
		for i, victim := range names {
			t.Run(how+"/"+victim, func(t *testing.T) {
				disk := vfs.NewMem()
				db := open(t, smallSizes(disk))
				for _, name := range names {
					check(t, put(t, db, name, line, Replace, lineRows(0, 96, 0)))
				}
				path := segmentPath(t, db, uint64(i+1))
				fileNumber := strings.TrimSuffix(disk.PathBase(path), ".sst")
				check(t, db.Close())
				lose(t, disk, path)

				db = open(t, smallSizes(disk))
				_, err := dump(db)
				wantDamage(t, err, "array "+victim)
				if how == "deleted" {
					wantDamage(t, err, path+" is missing")
				}
				for _, name := range names {
					if name != victim {
						wantRows(t, db, name, 0, lineRows(0, 96, 0))
					}
				}
				report, err := db.Check(t.Context())
				check(t, err)
				wantDamage(t, errors.Join(report.Damage...), fileNumber)
				for _, damage := range report.Damage {
					wantDamage(t, damage, "array "+victim)
				}
				wantDamage(t, BackUp(db, "/refused"), fileNumber)

				check(t, put(t, db, "D", line, Replace, lineRows(0, 96, 1)))
				check(t, db.Update(t.Context(), []string{victim}, func(txn *Txn) error { return txn.Remove(victim) }))
				wantNoGarbage(t, db)
				wantSound(t, db)
				wantCopy(t, db)
			})
		}
	}
}

// TestLostSmallWritesSpareOtherArrays loses a file that has inline segments and none of the catalogue.
func TestLostSmallWritesSpareOtherArrays(t *testing.T) {
	const arrays, cells = 24, 30_000
	options := Options{FS: vfs.NewCrashableMem(), ManualTidy: true}
	db := open(t, options)
	check(t, put(t, db, "LARGE", line, Replace, lineRows(0, 10*cells, 0)))
	for i := range arrays {
		check(t, put(t, db, fmt.Sprint("SMALL", i), line, Replace, lineRows(0, cells, int64(i))))
	}
	check(t, pebbleOf(db).Compact(t.Context(), []byte{headerPrefix}, []byte{ingestedPrefix}, false))
	shared, err := db.sharedFiles()
	if err != nil || len(shared) < 2 {
		t.Fatalf("got %v, %v; want several shared files", shared, err)
	}
	check(t, db.Close())
	closed := options.FS.(*vfs.MemFS)
	for how, lose := range losses {
		t.Run(how, func(t *testing.T) {
			options.FS = afterKill(closed)
			lose(t, options.FS, shared[len(shared)-1].path)
			db := open(t, options)
			wantRows(t, db, "LARGE", 0, lineRows(0, 10*cells, 0))
			wantRows(t, db, "SMALL0", 0, lineRows(0, cells, 0))
			victim := fmt.Sprint("SMALL", arrays-1)
			report, err := db.Check(t.Context())
			check(t, err)
			wantDamage(t, errors.Join(report.Damage...), sharedFileOwner)
			wantDamage(t, errors.Join(report.Damage...), "array "+victim)
			check(t, db.Update(t.Context(), []string{victim}, func(txn *Txn) error { return txn.Remove(victim) }))
		})
	}
}

// TestDamagedBlockIsNotSearched wants the guard's words. Pebble's would come only after its long
// search for a flipped bit.
func TestDamagedBlockIsNotSearched(t *testing.T) {
	const guardsWords = "fails its checksum in the"
	db := open(t, Options{SegmentBytes: 1 << 20, ManualTidy: true})
	check(t, put(t, db, "A", line, Replace, lineRows(0, block.MaxCells, 0)))
	flipBit(t, db.disk, segmentPath(t, db, 1), 8*100_000)
	check(t, db.Close()) // since Pebble's cache has the sound block
	db = open(t, Options{FS: db.disk, ManualTidy: true})
	_, err := dump(db)
	wantDamage(t, err, guardsWords)
	report, err := db.Check(t.Context())
	if err != nil || len(report.Damage) != 2 {
		t.Fatalf("got %v, %v; want the file and the block", report.Damage, err)
	}
	for _, damage := range report.Damage {
		wantDamage(t, damage, guardsWords)
	}
}
