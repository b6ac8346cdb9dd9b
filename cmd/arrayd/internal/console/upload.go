package console

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxUploadedFiles = 20_000
	maxFieldBytes    = 1 << 20
	maxUploadBytes   = 64 << 30
)

// upload is a form with files. They lie in one temporary folder under their own names, from which
// the readers take formats and samples' names, and by which they find a file's metadata beside it.
type upload struct {
	folder string
	// files has the paths of each field's files.
	files  map[string][]string
	fields url.Values
}

// receive reads a body of multipart/form-data. The caller must remove the upload.
func (r *request) receive() (*upload, error) {
	if r.ContentLength > maxUploadBytes {
		return nil, refusal(http.StatusRequestEntityTooLarge, "the upload has more than %s", humanize.IBytes(maxUploadBytes)).
			withHint("Load the files in several parts, or with arrayd load.")
	}
	r.Body = http.MaxBytesReader(r.response, r.Body, maxUploadBytes)
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, badRequest("expected files as multipart/form-data: %v", err)
	}
	u := &upload{files: map[string][]string{}, fields: url.Values{}}
	if u.folder, err = os.MkdirTemp("", "arrayd-upload-"); err != nil {
		return nil, err
	}
	if err = u.read(parts); err == nil {
		_, err = io.Copy(io.Discard, r.Body) // only then does the HTTP server notice a client that leaves
	}
	if err != nil {
		u.remove()
		return nil, u.explain(err)
	}
	return u, nil
}

func (u *upload) read(parts *multipart.Reader) error {
	fieldRoom := maxFieldBytes
	for range maxUploadedFiles {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short gives an error that wraps io.EOF
			return nil
		} else if err != nil {
			return err
		}
		if part.FileName() != "" {
			if err := u.save(part); err != nil {
				return err
			}
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, int64(fieldRoom)+1))
		if err != nil {
			return err
		}
		if fieldRoom -= len(value) + len(part.FormName()); fieldRoom < 0 {
			return badRequest("the form's fields have more than %d bytes", maxFieldBytes)
		}
		u.fields.Add(part.FormName(), string(value))
	}
	return badRequest("an upload may have fewer than %d files", maxUploadedFiles)
}

func (u *upload) save(part *multipart.Part) error {
	name := part.FileName() // which has no folder
	if !filepath.IsLocal(name) || name == "." {
		return badRequest("%q cannot name a file", name)
	}
	path := filepath.Join(u.folder, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return badRequest("two of the files are named %s", name)
	} else if err != nil {
		return err
	}
	u.files[part.FormName()] = append(u.files[part.FormName()], path)
	_, err = io.Copy(file, part)
	return errors.Join(err, file.Close())
}

func (u *upload) remove() { _ = os.RemoveAll(u.folder) } // the system clears its temporary files in the end

// withoutFolder returns a message in which files have the names that the user knows.
func (u *upload) withoutFolder(message string) string {
	return strings.ReplaceAll(message, u.folder+string(filepath.Separator), "")
}

// explain is withoutFolder for an error.
func (u *upload) explain(err error) error {
	f := failureOf(err)
	f.Message, f.Detail, f.Hint = u.withoutFolder(f.Message), u.withoutFolder(f.Detail), u.withoutFolder(f.Hint)
	return f
}
