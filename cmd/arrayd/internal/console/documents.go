package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

func init() {
	register("GET /api/saved/{kind}", reading, listDocuments)
	register("PUT /api/saved/{kind}", writing, saveDocument)
	register("DELETE /api/saved/{kind}", writing, removeDocument)
}

const (
	// documentArray is an ordinary array, so roles, backups and versions apply to what the console keeps.
	documentArray    = "arrayd_console"
	documentVersions = 100
	maxDocumentBytes = 1 << 20
	maxDocumentName  = 200
)

// Document is a saved query or a dashboard. Only the pages know what is in its body.
type Document struct {
	Kind string          `json:"-"`
	Name string          `json:"name"`
	Body json.RawMessage `json:"body"`
}

// key is the document's coordinate. It follows from the name, so that saving need not look for it.
func (d Document) key() uint64 {
	const bits = 60
	hash := sha256.Sum256([]byte(d.Kind + " " + d.Name))
	return binary.BigEndian.Uint64(hash[:]) >> (64 - bits)
}

// Save stores the document in the place of any other of its kind and name.
func (d Document) Save(ctx context.Context, conn *connect.Conn) error {
	err := conn.Run(ctx, "create array "+documentArray+" <kind:string, name:string, body:string>[key=0:*]")
	if err != nil && connect.Code(err) != sqlerr.ArrayExists {
		return err
	}
	cell := fmt.Sprintf("apply(build(<key:int64>[i=0:0], %d), kind, %s, name, %s, body, %s)",
		d.key(), lex.QuoteString(d.Kind), lex.QuoteString(d.Name), lex.QuoteString(string(d.Body)))
	return conn.RunAtomically(ctx, fmt.Sprintf("insert(redimension(%s, %s), %[2]s); remove_versions(%[2]s, keep:%d)", cell, documentArray, documentVersions))
}

func (r *request) documentKind() (string, error) {
	kind := r.PathValue("kind")
	if kind != "query" && kind != "dashboard" {
		return "", badRequest("the kind is %q; expected query or dashboard", kind)
	}
	return kind, nil
}

func listDocuments(r *request) (any, error) {
	kind, err := r.documentKind()
	if err != nil {
		return nil, err
	}
	records, err := r.conn.Records(r.Context(), "filter("+documentArray+", kind = "+lex.QuoteString(kind)+")")
	if err != nil && connect.Code(err) != sqlerr.NoSuchArray {
		return nil, err
	}
	documents := []Document{}
	for _, record := range records {
		if body := []byte(record["body"]); json.Valid(body) { // any writer can put a cell there
			documents = append(documents, Document{Name: record["name"], Body: body})
		}
	}
	slices.SortFunc(documents, func(a, b Document) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return documents, nil
}

func saveDocument(r *request) (_ any, err error) {
	var d Document
	if err := decodeJSON(r.response, r.Request, maxDocumentBytes, &d); err != nil {
		return nil, err
	}
	d.Kind, err = r.documentKind()
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(d.Name) == "" || utf8.RuneCountInString(d.Name) > maxDocumentName || strings.ContainsRune(d.Name, 0):
		return nil, badRequest("a name must have 1 to %d characters, none of them NUL", maxDocumentName)
	case !strings.HasPrefix(string(d.Body), "{"):
		return nil, badRequest("the body must be a JSON object")
	}
	return d, d.Save(r.Context(), r.conn)
}

func removeDocument(r *request) (any, error) {
	kind, err := r.documentKind()
	if err != nil {
		return nil, err
	}
	d := Document{Kind: kind, Name: r.URL.Query().Get("name")}
	err = r.conn.Run(r.Context(), fmt.Sprintf("delete(%s, key = %d)", documentArray, d.key()))
	if connect.Code(err) == sqlerr.NoSuchArray {
		err = nil
	}
	return struct{}{}, err
}
