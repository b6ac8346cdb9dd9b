package bbi

// treeWalk visits the items in the leaves of a tree, from left to right. It serves both the chromosome
// tree and the index, whose nodes differ only in the size of their items: in both, an item of
// a branch ends in the offset of its child.
type treeWalk struct {
	file                   *File
	part                   string
	leafBytes, branchBytes int
	// root is the offset of the first node to read, and 0 once it has been read.
	root uint64
	// path has the unvisited items of each node from the root down.
	path []node
	// bytesRead cannot pass the file's size unless nodes are shared, as they are in a loop.
	bytesRead uint64
}

type node struct {
	isLeaf bool
	items  []byte
	// offset is where the first of the items is.
	offset uint64
}

func (f *File) walkTree(root uint64, leafBytes, branchBytes int, part string) *treeWalk {
	return &treeWalk{file: f, part: part, leafBytes: leafBytes, branchBytes: branchBytes, root: root}
}

// next returns an item and its offset, or nil after the last.
func (w *treeWalk) next() (item []byte, offset uint64, err error) {
	if w.root != 0 {
		err, w.root = w.descend(w.root), 0
	}
	for err == nil && len(w.path) > 0 {
		top := &w.path[len(w.path)-1]
		if len(top.items) == 0 {
			w.path = w.path[:len(w.path)-1]
			continue
		}
		size := w.itemBytes(top.isLeaf)
		item, offset = top.items[:size], top.offset
		top.items, top.offset = top.items[size:], top.offset+uint64(size)
		if top.isLeaf {
			return item, offset, nil
		}
		err = w.descend(w.file.order.Uint64(item[size-8:]))
	}
	return nil, 0, err
}

func (w *treeWalk) itemBytes(isLeaf bool) int {
	if isLeaf {
		return w.leafBytes
	}
	return w.branchBytes
}

func (w *treeWalk) descend(offset uint64) error {
	var head nodeHeader
	if err := w.file.readFixed(&head, offset, w.part); err != nil {
		return err
	}
	if head.IsLeaf > 1 {
		return damagedAt(offset, "%s points to something that is not a part of it", w.part)
	}
	n := node{isLeaf: head.IsLeaf == 1, offset: offset + uint64(nodeHeaderBytes)}
	size := uint64(head.Items) * uint64(w.itemBytes(n.isLeaf))
	w.bytesRead += uint64(nodeHeaderBytes) + size
	if w.bytesRead > w.file.size || len(w.path) == maxTreeDepth {
		return damagedAt(offset, "%s runs in a circle, or is larger than the file", w.part)
	}
	var err error
	if n.items, err = w.file.read(nil, n.offset, size, w.part); err != nil {
		return err
	}
	w.path = append(w.path, n)
	return nil
}
