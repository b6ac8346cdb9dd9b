// Package commitlog keeps a database's commits in a bucket as numbered objects, each written on
// condition that its number is free. That condition is all that orders commits and chooses the primary:
// servers send each other nothing.
//
// # Terms
//
// A term is one server's time as the primary. It opens with a takeover, an object without commits that
// any server may try to write after the last object that it has read. The term's number is that object's.
//
//	 term 1                    term 5
//	[ 1 ] 2  3  4             [ 5 ] 6  7  ...
//	A takes over, and writes   B takes over. A's next put is of 5, and fails.
//
// A primary has one put under way at a time, so its next number is either free or its successor's takeover.
// It acknowledges a commit only once the object is known to be there. When it has nothing to commit it writes
// empty objects, and a standby takes a lease of silence as the sign to try. A wrong clock or a pause can
// thus cause a needless takeover, but never two writers.
//
// # Trimming
//
// Deleting an object frees its number, which a server that has slept for long may then take.
//
//   - A takeover is never deleted. So a primary that wakes finds its next number taken, however late that is.
//     If it sends a put again whose first try had succeeded, it only writes the same bytes once more.
//   - A standby that wakes can write a takeover in the place of a deleted object. Such a takeover is void.
//     The floor, a number that is recorded before anything up to it is deleted, gives that away: whoever writes or
//     reads a takeover then reads the floor, and trusts the takeover only if it lies above.
//
// # Reads
//
// A deposed primary does not know that it is, and could answer a query from an outdated catalogue. But if its
// next number is still free at some moment after the query came, then nobody else had committed by that
// moment. [Writer.Confirm] asks so, unless a put has shown it meanwhile.
//
// The stored bytes are described in docs/format.md.
package commitlog
