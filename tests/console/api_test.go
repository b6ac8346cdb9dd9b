package console_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"arrayd/internal/testing/testenv"
)

// client speaks to a console as curl would.
type client struct {
	*testing.T
	server     *testenv.Server
	http       *http.Client
	url, token string
	// prepare, if set, changes each request before it is sent.
	prepare func(*http.Request)
}

var consoleURL = regexp.MustCompile(`(https?://127\.0\.0\.1:\d+)/(?:\S*token=(\w+))?`)

func serve(t *testing.T, flags ...string) client {
	server := testenv.Serve(t, t.TempDir(), append(flags, "--http", "127.0.0.1:0")...)
	found := consoleURL.FindStringSubmatch(server.Log())
	return client{T: t, server: server, http: http.DefaultClient, url: found[1], token: found[2]}
}

func (c client) with(prepare func(*http.Request)) client {
	c.prepare = prepare
	return c
}

func (c client) withHeader(name, value string) client {
	return c.with(func(r *http.Request) { r.Header.Set(name, value) })
}

func (c client) as(user string) client {
	return c.with(func(r *http.Request) { r.SetBasicAuth(user, "secret of "+user) })
}

// expect sends a request such as "GET /api/session", checks the reply's status and a part of its body, and returns the body.
func (c client) expect(status int, part, route, body string) string {
	c.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	c.check(err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	if c.prepare != nil {
		c.prepare(request)
	}
	response, err := c.http.Do(request)
	c.check(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	c.check(err)
	if response.StatusCode != status || !strings.Contains(string(reply), part) {
		c.Errorf("%s %.200s: got %d %.600s; want %d and %s", route, body, response.StatusCode, reply, status, part)
	}
	if policy := response.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || response.Header.Get("Set-Cookie") != "" {
		c.Errorf("%s: the reply sets a cookie, or has the policy %q", route, policy)
	}
	return string(reply)
}

func (c client) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c client) load(status int, part string, fieldsAndValues ...string) {
	c.Helper()
	c.form(status, part, "POST /api/load", fieldsAndValues...)
}

// form is expect for a multipart form. A field named FIELD@NAME is a file.
func (c client) form(status int, part, route string, fieldsAndValues ...string) {
	c.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fieldsAndValues); i += 2 {
		field, name, isFile := strings.Cut(fieldsAndValues[i], "@")
		create := form.CreateFormField
		if isFile {
			create = func(field string) (io.Writer, error) { return form.CreateFormFile(field, name) }
		}
		w, err := create(field)
		c.check(err)
		_, err = io.WriteString(w, fieldsAndValues[i+1])
		c.check(err)
	}
	c.check(form.Close())
	c.with(func(r *http.Request) {
		r.Header.Set("Content-Type", form.FormDataContentType())
		if c.prepare != nil {
			c.prepare(r)
		}
	}).expect(status, part, route, body.String())
}

// account runs arrayd user as root, with the password that [client.as] expects.
func (c client) account(name string, args ...string) {
	cmd := c.server.Command(testenv.Binary(c), append(append([]string{"user"}, args...), "-U", "root", name)...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "PGPASSWORD=secret of root"), strings.NewReader("secret of "+name+"\n")
	testenv.Output(c, cmd)
}

func statement(text string) string {
	body, _ := json.Marshal(map[string]string{"query": text})
	return string(body)
}

const oneRegion = "chr1\t1\t2\n"

func TestQueries(t *testing.T) {
	c := serve(t)
	c.expect(200, `"rows":[[0,"9007199254740993","NaN",null,true,0.5]]`, "POST /api/query",
		statement("apply(build(<big:int64>[i=0:0], 9007199254740993), x, nan, y, double(null), z, true, w, 0.5)"))
	c.expect(200, `"rows":[[7,7],[8,8]],"more":true`, "POST /api/query", `{"query": "build(<v:int64>[i=0:9], i) -- note", "offset": 7, "limit": 2}`)
	c.expect(200, `"rows":[[2],[1]],"more":false`, "POST /api/query", `{"query": "select * from (values (1), (2), (3)) t(n) order by n desc", "offset": 1}`)
	c.expect(400, `"position":6`, "POST /api/query", statement("scan(Absent)"))
	c.expect(400, `"position":3`, "POST /api/query", statement("  Absent"))
	for body, part := range map[string]string{
		statement(""): "empty", `{"query": "list()", "limit": 100001}`: "expected 1 to", `{"sql": "x"}`: "unknown field", `{}{}`: "more follows",
		statement("subscribe(V)"): "no end", statement("copy A to stdout"): "COPY",
	} {
		c.expect(400, part, "POST /api/query", body)
	}
	c.expect(413, "more than", "POST /api/query", statement(strings.Repeat(" ", 17<<20)))
	c.expect(404, "no GET /api/absent", "GET /api/absent", "")
}

func TestAQueryThatFailsBeyondItsFirstPageStopsTheStatementsAfterIt(t *testing.T) {
	c := serve(t)
	c.expect(400, `"code":"22012"`, "POST /api/execute", statement("build(<v:int64>[i=0:99999], 1 / (i - 90000)); create array A <v:bool>[i]"))
	c.expect(200, "[]", "GET /api/catalogue", "")
}

func TestABeginIsReal(t *testing.T) {
	c := serve(t)
	const begun = "BEGIN; store(build(<v:int64>[i=0:99999], i), A); "
	c.expect(400, "Its transaction is not committed", "POST /api/execute", statement(begun+"scan(Absent); COMMIT"))
	c.expect(400, "BEGIN has no COMMIT", "POST /api/execute", statement(begun+"list()"))
	c.expect(200, "[]", "GET /api/catalogue", "")
	c.expect(200, `"tag":"COMMIT"`, "POST /api/execute", statement(begun+"scan(A); COMMIT"))
	c.expect(200, `"rows":[[0,100000]]`, "POST /api/query", statement("op_count(A)"))
}

func TestRoutesThatReadCannotWrite(t *testing.T) {
	files := t.TempDir()
	c := serve(t, "--files", files)
	c.expect(200, "", "POST /api/execute", statement("store(build(<v:int64>[i=0:3], i), A); create stream S <k:int64>"))
	state := func() string {
		return testenv.Output(t, c.server.Command(testenv.Binary(t), "shell", "-c", "list('arrays', true); scan(A); project(list('streams'), rows_in)"))
	}
	before := state()
	for _, write := range []string{
		"remove(A)", "store(A, B)", "delete(A, v > 0)", "insert into S values (1)", "DROP TABLE A", "save(A, 'a.csv')", "backup to 'copy'",
		"set default_transaction_read_only = off; remove(A)", "scan(A)); remove(A); scan(limit(A, 1)", "sql('DROP TABLE A')", "limit(store(A, B), 1)",
	} {
		for _, path := range []string{"/api/query", "/api/chart", "/api/export", "/api/describe"} {
			request, _ := http.NewRequest(http.MethodPost, c.url+path, strings.NewReader(statement(write)))
			request.Header.Set("Authorization", "Bearer "+c.token)
			response, err := c.http.Do(request)
			c.check(err)
			response.Body.Close()
			if response.StatusCode != http.StatusBadRequest && response.StatusCode != http.StatusForbidden {
				t.Errorf("%s gave %s for %s", path, response.Status, write)
			}
		}
	}
	if written, _ := os.ReadDir(files); state() != before || len(written) > 0 {
		t.Errorf("the database changed from\n%s\nto\n%s\nor files were written: %v", before, state(), written)
	}
}

func TestGuards(t *testing.T) {
	c := serve(t, "--http-host", "console.example")
	write, named := statement("create array A <v:int64>[i=0:3]"), func(host string) client { return c.with(func(r *http.Request) { r.Host = host }) }
	c.withHeader("Authorization", "").expect(401, `"needs":"token"`, "POST /api/execute", write)
	c.withHeader("Authorization", "Bearer "+c.token[1:]).expect(401, `"needs":"token"`, "POST /api/execute", write)
	c.as("anybody").expect(401, `"needs":"token"`, "POST /api/execute", write)
	c.withHeader("Origin", "http://other.example").expect(403, "other sites", "POST /api/execute", write)
	c.withHeader("Origin", "null").expect(403, "other sites", "POST /api/execute", write)
	c.withHeader("Sec-Fetch-Site", "same-site").expect(403, "other sites", "GET /api/catalogue", "")
	named("other.example").expect(421, "--http-host", "POST /api/execute", write)
	named("other.example").expect(421, "--http-host", "GET /", "")
	named("console.example:80").expect(200, "[]", "GET /api/catalogue", "")
	c.withHeader("Origin", c.url).expect(200, "", "POST /api/execute", write)
	c.withHeader("Sec-Fetch-Site", "cross-site").expect(200, "<title>", "GET /", "") // a shared link must open
}

func TestAccounts(t *testing.T) {
	c := serve(t)
	c.account("root", "add", "--role", "admin")
	c.account("reader", "add", "--role", "read")
	c.expect(401, `"needs":"password"`, "GET /api/session", "")
	c.as("stranger").expect(401, "password is wrong", "GET /api/session", "")
	c.as("root").load(200, "Loaded 1 region", "name", "DS", "files@a.bed", oneRegion)
	c.as("reader").load(403, "may only read", "name", "OTHER", "files@a.bed", oneRegion)
	c.as("reader").expect(403, "", "POST /api/execute", statement("remove(DS_RD)"))
	c.as("reader").expect(403, "", "PUT /api/saved/query", `{"name": "q", "body": {}}`)

	signIn := func() client {
		signedIn, reply := c, struct{ Token string }{}
		c.check(json.Unmarshal([]byte(c.expect(200, "token", "POST /api/session", `{"user": "reader", "password": "secret of reader"}`)), &reply))
		signedIn.token = reply.Token
		signedIn.expect(200, `"user":"reader","role":"read","account":true`, "GET /api/session", "")
		return signedIn
	}
	first, second := signIn(), signIn()
	first.expect(401, `"needs":"password"`, "POST /api/session", `{"token": "`+second.token+`"}`) // as from a link with ?token=
	first.expect(204, "", "DELETE /api/session", "")
	first.expect(401, "", "GET /api/session", "")
	second.expect(200, "", "GET /api/session", "")
	c.expect(401, "password is wrong", "POST /api/session", `{"user": "reader\u0000application_name\u0000x", "password": "secret of reader"}`)
	c.account("reader", "remove")
	second.expect(401, "sign in again", "GET /api/session", "")
	c.account("reader", "add", "--role", "admin") // with the same password
	second.expect(401, "", "GET /api/session", "")
	if strings.Contains(c.server.Log(), "secret of") {
		t.Errorf("a password is in the log:\n%s", c.server.Log())
	}
}

func TestTLS(t *testing.T) {
	// This server is only the source of a certificate for 127.0.0.1, and of a client that trusts it.
	source := httptest.NewUnstartedServer(nil)
	source.EnableHTTP2 = true
	source.StartTLS()
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	c := serve(t, "--tls-cert", path, "--tls-key", path)
	c.http = source.Client()
	if !strings.HasPrefix(c.url, "https:") {
		t.Fatalf("the console is at %s", c.url)
	}
	c.load(200, "Loaded 1 region", "name", "DS", "files@a.bed", oneRegion)
	c.with(func(r *http.Request) { r.Host = source.Certificate().DNSNames[0] }).expect(200, `"DS"`, "GET /api/catalogue", "")
}

func TestLoadsAndExportsKeepToTheirOwnFiles(t *testing.T) {
	c := serve(t)
	for flag, value := range map[string]string{"meta": "sheet.csv", "data": "db", "host": "localhost"} {
		c.load(400, "no option", "name", "DS", "files@a.bed", oneRegion, flag, value)
	}
	c.load(400, "two of the files", "name", "DS", "files@a.bed", oneRegion, "files@folder/a.bed", oneRegion)
	c.load(400, "cannot name a file", "name", "DS", "files@..", oneRegion)
	c.load(400, "cannot name a dataset", "name", "DS; remove(A)", "files@a.bed", oneRegion)
	c.load(400, "no files to load", "name", "DS")
	c.load(200, "of 2 samples", "name", "DS", "files@../../a.bed", oneRegion, "files@b.bed", oneRegion, "meta@s.csv", "file,sample\nb.bed,../up\n")
	c.expect(400, "the name of an array", "POST /api/export", `{"query": "DS_RD", "format": "bigBed", "sizes": "../sizes.txt"}`)

	body := c.expect(200, "PK", "POST /api/export", `{"query": "DS_RD", "format": "bed", "per_sample": true}`)
	archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
	c.check(err)
	beds := 0
	for _, file := range archive.File {
		if beds += strings.Count(file.Name+"\n", ".bed\n"); !filepath.IsLocal(file.Name) {
			t.Errorf("the archive has %s", file.Name)
		}
	}
	if beds != 2 {
		t.Errorf("the archive has %d BED files", beds)
	}
}

func TestEveryFormatDownloads(t *testing.T) {
	c := serve(t)
	c.load(200, "Loaded", "name", "DS", "files@a.gappedPeak", "chr1\t1\t9\tx\t5\t+\t1\t9\t0\t1\t8\t0\t2.5\t3\t4\n")
	c.load(200, "Loaded", "name", "SIZES", "files@genome.chrom.sizes", "chr1\t100\n")
	var formats []string
	c.check(json.Unmarshal([]byte(c.expect(200, "parquet", "GET /api/export", "")), &formats))
	for _, format := range formats {
		request := map[string]string{"query": "apply(DS_RD, peak, 2)", "format": format}
		switch format {
		case "bedGraph":
			request["value"] = "score"
		case "bigWig":
			request["value"], request["sizes"] = "score", "SIZES_RD"
		case "bigBed":
			request["sizes"] = "SIZES_RD"
		case "matrix", "mtx":
			request["query"] = "region_map(DS_RD, DS_RD)"
		case "npy":
			request["query"] = "build(<v:double>[i=0:3], i)"
		}
		body, _ := json.Marshal(request)
		if c.expect(200, "", "POST /api/export", string(body)) == "" {
			t.Errorf("the %s file is empty", format)
		}
	}
}

func TestSavedDocuments(t *testing.T) {
	c := serve(t)
	c.expect(200, "[]", "GET /api/saved/query", "")
	c.expect(200, "", "DELETE /api/saved/query?name=absent", "")
	c.expect(200, "", "PUT /api/saved/query", `{"name": "it's \\ é", "body": {"query": "old"}}`)
	c.expect(200, "", "PUT /api/saved/query", `{"name": "it's \\ é", "body": {"query": "'\n\\"}}`)
	c.expect(200, "", "PUT /api/saved/dashboard", `{"name": "it's \\ é", "body": {}}`)
	c.expect(200, "", "DELETE /api/saved/dashboard?name=it%27s+%5C+%C3%A9", "")
	c.expect(200, `[{"name":"it's \\ é","body":{"query":"'\n\\"}}]`, "GET /api/saved/query", "")
	c.expect(200, "[]", "GET /api/saved/dashboard", "")
	c.expect(400, "a name must", "PUT /api/saved/query", `{"name": " ", "body": {}}`)
	c.expect(400, "JSON object", "PUT /api/saved/query", `{"name": "q"}`)
	c.expect(200, "[]", "GET /api/catalogue", "")
}

// The opener is a script of ours that prints the address which a browser would be given.
func TestUIOpensABrowserWithATicketForOneUse(t *testing.T) {
	folder := t.TempDir()
	opened := filepath.Join(folder, "opened")
	testenv.Output(t, exec.Command(testenv.Program(t, "mkfifo"), opened))
	for _, opener := range []string{"xdg-open", "open"} {
		if err := os.WriteFile(filepath.Join(folder, opener), []byte("#!/bin/sh\necho \"$1\" > opened\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ui := exec.CommandContext(t.Context(), testenv.Binary(t), "ui", "--data", "db", "--http", "127.0.0.1:0")
	ui.Dir, ui.Env = folder, append(os.Environ(), "PATH="+folder)
	c := client{T: t, http: http.DefaultClient}
	stdout, err := ui.StdoutPipe()
	c.check(err)
	c.check(ui.Start())
	printed, err := bufio.NewReader(stdout).ReadString('\n')
	c.check(err)
	given, err := os.ReadFile(opened)
	c.check(err)
	found, ticket := consoleURL.FindStringSubmatch(printed), consoleURL.FindStringSubmatch(string(given))[2]
	c.url, c.token = found[1], found[2]
	c.expect(200, c.token, "POST /api/session", `{"token": "`+ticket+`"}`)
	c.expect(401, "", "POST /api/session", `{"token": "`+ticket+`"}`)
	c.expect(200, "", "POST /api/execute", statement("create array A <v:int64>[i=0:3]"))
	c.check(ui.Process.Signal(os.Interrupt))
	c.check(ui.Wait())
}

func TestTheManualsCommandsRun(t *testing.T) {
	testenv.Program(t, "curl")
	c, folder := serve(t), t.TempDir()
	c.check(os.CopyFS(folder, fstest.MapFS{
		"peaks/a.bed": {Data: []byte(oneRegion)}, "peaks/b.bed": {Data: []byte(oneRegion)}, "samples.tsv": {Data: []byte("file\tcell\na.bed\tK562\nb.bed\tHepG2\n")},
	}))
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "http.md"))
	c.check(err)
	commands := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(page))[1]
	sh := exec.Command("sh", "-e", "-c", strings.ReplaceAll(commands, "http://127.0.0.1:1240", c.url))
	sh.Dir, sh.Env = folder, append(os.Environ(), "TOKEN="+c.token, "no_proxy=127.0.0.1")
	output := testenv.Output(t, sh)
	for _, want := range []string{`"rows":[[42]]`, "Loaded 2 regions of 2 samples", "chr1\t1\t2\t2\n"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
