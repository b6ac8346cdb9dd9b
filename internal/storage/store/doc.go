// Package store keeps chunked, columnar, versioned arrays in Pebble.
//
// # Model
//
// A [Table] is an array with all its versions. A grid cuts it into chunks. Cells lie in
// immutable blocks, and a chunk is a list of extents: runs of cells in a block, each with
// the version it came with and the version it went with. A version is thus stored as its
// change. Its cells are the extents alive in it, which within a chunk are disjoint and in
// row-major order. Merging small blocks only points extents at new blocks, so it changes
// no version.
//
// The bytes of blocks lie in segments. A segment is written once, belongs to one table and
// is dropped whole. A large one is an sstable that Pebble ingests before the commit, and a
// small one travels in the commit's batch.
//
// # Backends
//
// Blocks are read and written in a [Workspace], through the small interface segmentStore. A database's
// backend is local, or has a bucket. With a bucket, a large segment is a pack there in place of an sstable,
// and small ones move there once they add up. Package remote looks after the bucket itself. A task has a
// workspace and no database: it reads the [Portion] that it is sent, and writes packs that a [Writer] adopts.
//
// # Concurrency
//
// All that describes the arrays is one immutable catalogue in memory. A [Snapshot] pins a
// catalogue and the segments it names, without a lock. A [Txn] holds the writer locks of the
// arrays it names, and writes segments that nobody sees yet. Its commit is a numbered list of
// changed entries, from which one function makes the next catalogue. Commits that wait together
// share a sync. The file commit.go explains that pipeline. A [Branch] gathers the transactions of
// several statements into one commit, as branch.go explains.
//
// # Memory
//
// Batches are lent in both directions: an [Appender] copies what it is given, and what a
// [Scan] emits is good until emit returns. Writers draw on [Options.Budget].
//
// The stored bytes are described in docs/format.md.
package store
