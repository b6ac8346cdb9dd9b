package export

import (
	"errors"
	"io"
	"runtime"

	"github.com/biogo/hts/bgzf"
)

const gzipEnding = ".gz"

// compressed writes what fill writes as bgzip does, which both gzip and tabix read.
func compressed(out io.Writer, fill func(io.Writer) error) error {
	blocks := bgzf.NewWriter(out, runtime.GOMAXPROCS(0))
	if err := fill(blocks); err != nil {
		return errors.Join(err, blocks.Close())
	}
	return blocks.Close()
}
