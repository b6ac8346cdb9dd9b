package console

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"arrayd/cmd/arrayd/internal/export"
	"arrayd/internal/lex"
)

func init() {
	register("GET /api/export", reading, func(*request) (any, error) { return export.Names(), nil })
	register("POST /api/export", reading, exportQuery)
}

// exportRequest has those flags of arrayd export that name no file.
type exportRequest struct {
	Query     string `json:"query"`
	Format    string `json:"format"`
	PerSample bool   `json:"per_sample"`
	Header    bool   `json:"header"`
	Value     string `json:"value"`
	Fill      string `json:"fill"`
	// Sizes is the name of an array.
	Sizes         string `json:"sizes"`
	GuardFormulas bool   `json:"guard_formulas"`
}

// exportQuery finishes the export in a temporary folder before it sends any of it. So a failure gets a proper
// error and not half a file, and formats that seek or that have several files need nothing of their own.
func exportQuery(r *request) (any, error) {
	body := exportRequest{GuardFormulas: true} // since a download is most often opened in a spreadsheet
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	share, err := r.console.quota.admit(r.conn.Dialer().User())
	if err != nil {
		return nil, err
	}
	defer share.release()
	folder, err := os.MkdirTemp("", "arrayd-export-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	result := filepath.Join(folder, "result")
	options, err := body.options(result)
	if err := cmp.Or(err, os.Mkdir(result, 0o700)); err != nil {
		return nil, err
	}
	options.Notices, options.ScratchFolder = r.notices, folder
	run := func(ctx context.Context) error { return export.Run(ctx, r.conn, body.Query, options) }
	if err := share.chargeFolder(r.Context(), folder, run); err != nil {
		return nil, err
	}
	return nil, r.sendFolder(result)
}

func (e exportRequest) options(folder string) (options export.Options, err error) {
	options = export.Options{PerSample: e.PerSample, Header: e.Header, Value: e.Value, Fill: e.Fill, GuardFormulas: e.GuardFormulas}
	if options.Format, err = export.Choose(cmp.Or(e.Format, "csv"), ""); err != nil {
		return options, err
	}
	if e.Sizes != "" {
		if !lex.IsName(e.Sizes) {
			return options, badRequest("sizes is %q; expected the name of an array that was loaded from a chrom.sizes file", e.Sizes)
		}
		options.Sizes = "scan(" + e.Sizes + ")" // a bare name would be tried as one of the server's files
	}
	options.Path = filepath.Join(folder, options.FileName("result"))
	return options, options.Check()
}
