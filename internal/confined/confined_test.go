package confined

import (
	"io"
	"testing"

	"arrayd/internal/sqlerr"
)

func TestNoDirectoryRefusesEveryPath(t *testing.T) {
	t.Chdir(t.TempDir())
	written := Write("", "a", func(io.Writer) error { return nil })
	_, opened := Open("", "a")
	if sqlerr.Code(written) != sqlerr.NotAllowed || sqlerr.Code(opened) != sqlerr.NotAllowed {
		t.Errorf("Write gave %v, and Open %v", written, opened)
	}
}
