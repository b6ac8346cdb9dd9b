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
)

// upload is a form with files. They lie in one temporary folder under their own names, from which
// the readers take formats and samples' names, and by which they find a file's metadata beside it.
type upload struct {
	folder string
	// files has the paths of each field's files.
	files  map[string][]string
	fields url.Values
	share  *tempShare
}

// receive reads a body of multipart/form-data, of at most so many bytes. The caller must remove the upload.
func (r *request) receive(limit int64) (*upload, error) {
	tooLarge := refusal(http.StatusRequestEntityTooLarge, "the upload has more than %s", humanize.IBytes(uint64(limit))).
		withHint("Send fewer or compressed files, or use the command line.")
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	share, err := r.console.quota.admit(r.conn.Dialer().User())
	if err != nil {
		return nil, err
	}
	r.Body = chargedBody{http.MaxBytesReader(r.response, r.Body, limit), share}
	u := &upload{files: map[string][]string{}, fields: url.Values{}, share: share}
	if err := u.fill(r.Request); err != nil {
		u.remove()
		if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
			return nil, tooLarge
		}
		return nil, u.explain(err)
	}
	return u, nil
}

func (u *upload) fill(from *http.Request) (err error) {
	if u.folder, err = os.MkdirTemp("", "arrayd-upload-"); err != nil {
		return refusal(http.StatusInternalServerError, "the server cannot keep the files: %v", err)
	}
	parts, err := from.MultipartReader()
	if err != nil {
		return badRequest("expected files as multipart/form-data: %v", err)
	}
	if err := u.read(parts); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, from.Body) // only then does the HTTP server notice a client that leaves
	return err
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
			return refusal(http.StatusRequestEntityTooLarge, "the form's fields have more than %d bytes", maxFieldBytes)
		}
		u.fields.Add(part.FormName(), string(value))
	}
	return refusal(http.StatusRequestEntityTooLarge, "an upload must have fewer than %d files", maxUploadedFiles)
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

func (u *upload) remove() {
	_ = os.RemoveAll(u.folder) // the system clears its temporary files in the end
	u.share.release()
}

// withoutFolder returns a message in which files have the names that the user knows.
func (u *upload) withoutFolder(message string) string {
	if u.folder == "" {
		return message
	}
	return strings.ReplaceAll(message, u.folder+string(filepath.Separator), "")
}

// explain is withoutFolder for an error.
func (u *upload) explain(err error) error {
	f := failureOf(err)
	f.Message, f.Detail, f.Hint = u.withoutFolder(f.Message), u.withoutFolder(f.Detail), u.withoutFolder(f.Hint)
	return f
}

// explainAll is withoutFolder for notices, which it changes in place.
func (u *upload) explainAll(notices []string) []string {
	for i, text := range notices {
		notices[i] = u.withoutFolder(text)
	}
	return notices
}
