package console

import (
	"archive/zip"
	"encoding/json"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

// sendFolder sends a folder's only file, or else all its files as a ZIP archive.
func (r *request) sendFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if len(entries) != 1 || entries[0].IsDir() {
		r.beginDownload("result.zip")
		archive := zip.NewWriter(r.response)
		if err := archive.AddFS(os.DirFS(folder)); err != nil {
			return err
		}
		return archive.Close()
	}
	file, err := os.Open(filepath.Join(folder, entries[0].Name()))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	r.beginDownload(info.Name())
	r.response.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
	_, err = io.Copy(r.response, file)
	return err
}

// beginDownload sets the headers of a reply that is a file to save.
func (r *request) beginDownload(name string) {
	const mostNotices = 5 // since proxies limit the size of headers
	texts := r.noticeTexts()
	if len(texts) > mostNotices {
		texts = append(texts[:mostNotices], "there are more notices than these")
	}
	notices, _ := json.Marshal(texts) // a list of strings cannot fail
	header := r.response.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	header.Set("Arrayd-Notices", url.PathEscape(string(notices)))
}
