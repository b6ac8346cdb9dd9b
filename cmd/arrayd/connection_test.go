package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"arrayd/internal/testing/testenv"
)

func TestPasswordsWorkInPsqlAndTheShellAlike(t *testing.T) {
	psql := testenv.Program(t, "psql")
	client, _, stop := newDesk(t).served()
	defer stop()
	client.typing("first").do("user", "add", "root")
	t.Setenv("PGUSER", "root")
	t.Setenv("PGPASSWORD", "first")
	for _, password := range []string{
		"5µg-per-ml", "m²area", "ｗｉｄｅ", "ﬁne", "cafe\u0301", "no\u00a0break", "soft\u00adhyphen", "zero\u200bwidth", "todo\u1806", "\u00ad",
		"µ😀", "x\u1d62", "µ\a", "שלום²", // SASLprep refuses these, so they are used as they are.
	} {
		client.typing(password).do("user", "passwd", "root")
		t.Setenv("PGPASSWORD", password)
		if output, err := exec.CommandContext(t.Context(), psql, append([]string{"-X", "-w", "-c", "list()"}, client.target...)...).CombinedOutput(); err != nil {
			t.Errorf("psql with %+q: %s", password, output)
		}
		if status, _, stderr := client.try("shell", "-c", "list()"); status != 0 {
			t.Fatalf("the shell with %+q: %s", password, stderr)
		}
	}
	client.typing("caf\xe9").do("user", "passwd", "root")
	t.Setenv("PGPASSWORD", "caf\xe9")
	client.refuses(1, "it is not UTF-8", "shell", "-c", "list()")
}

func TestStrictShell(t *testing.T) {
	const doubted = "store(filter(D_RD, chr = 'chr9'), B)"
	d := newDesk(t)
	d.write("a.bed", "chr1\t1\t2\n")
	d.do("load", "D", "a.bed")
	check := func(d desk) {
		d.refuses(1, "'chr9'", "shell", "--strict", "-c", doubted)
		d.typing(doubted+"; store(scan(D_RD), B);").refuses(1, "Strict mode is on", "shell", "--strict")
		d.refuses(1, "no array B", "shell", "-c", "scan(B)")
		d.refuses(0, "NOTICE", "shell", "-c", doubted)
		d.refuses(1, "ROLLBACK undoes nothing", "shell", "--strict", "-c", "begin; remove(B); rollback")
	}
	check(d)
	client, _, stop := d.served()
	defer stop()
	check(client)
}

func TestLoadReadsTimesInTheSessionsZone(t *testing.T) {
	d := newDesk(t)
	d.write("times.csv", "z,t\n2020-01-01 09:00:00,2020-01-01 09:00:00\n2020-01-01 09:00:00Z,2020-01-01 09:00:00\n")
	t.Setenv("PGTZ", "Asia/Tokyo")
	d.refuses(0, "was read as Asia/Tokyo", "load", "T", "times.csv")
	d.contains(d.csv("scan(T)"), "0,2020-01-01 00:00:00+00,2020-01-01 09:00:00\n1,2020-01-01 09:00:00+00,2020-01-01 09:00:00\n")
}

// disturbedInput gives lines up to a limit. Once the load is well under way it calls disturb.
type disturbedInput struct {
	line         string
	lines, limit int
	disturb      func()
}

func (in *disturbedInput) Read(p []byte) (int, error) {
	const underWay = 50_000
	in.lines++
	switch in.lines {
	case underWay:
		in.disturb()
	case in.limit:
		return 0, io.EOF
	}
	return copy(p, fmt.Sprintf(in.line, in.lines, in.lines+1)), nil
}

func TestALoadThatIsCutShortSaysWhyAndStoresNothing(t *testing.T) {
	for format, line := range map[string]string{"bed3": "chr1\t%d\t%d\n", "csv": "%d,%d\n"} {
		for cause, want := range map[string]string{
			"interrupt": "arrayd: interrupted; nothing was stored\n",
			"kill":      "arrayd: the connection to the server was lost; nothing was stored\n",
			"stop":      "; nothing was stored\n", // The server's last words may not arrive.
		} {
			t.Run(format+"/"+cause, func(t *testing.T) {
				d := newDesk(t)
				server, _, started := d.startServer()
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				wait := sync.OnceValue(server.Wait) // The load may return while its input is still waiting.
				end := func(signal os.Signal) {
					_ = server.Process.Signal(signal)
					_ = wait()
				}
				disturb := map[string]func(){"interrupt": interrupt, "kill": func() { end(os.Kill) }, "stop": func() { end(os.Interrupt) }}[cause]
				var stderr strings.Builder
				args := []string{"load", "--format", format, "-h", "127.0.0.1", "-p", loggedPort.FindStringSubmatch(started)[1], "A", "-"}
				if format == "csv" {
					args = slices.Insert(args, 1, "--no-header")
				}
				status := run(ctx, args, &disturbedInput{line: line, limit: 200_000, disturb: disturb}, io.Discard, &stderr)
				if status != exitFailure || !strings.HasSuffix(stderr.String(), want) {
					t.Errorf("got exit status %d and %q; want %q", status, stderr.String(), want)
				}
				end(os.Interrupt)
				d.equal(d.csv("op_count(list())"), "i,count\n0,0\n")
			})
		}
	}
}

// greetAsFirstRelease answers a connection as the first release does, and every statement as if it had no result.
func greetAsFirstRelease(socket net.Conn) {
	defer socket.Close()
	backend := pgproto3.NewBackend(socket, socket)
	first, _ := backend.ReceiveStartupMessage()
	startup, ok := first.(*pgproto3.StartupMessage)
	if !ok {
		return
	}
	if startup.Parameters["strict"] != "" {
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "42704", Message: `there is no setting "strict"`})
		_ = backend.Flush()
		return
	}
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(&pgproto3.ParameterStatus{Name: "server_version", Value: "15.0 (arrayd devel)"})
	for {
		backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		_ = backend.Flush()
		if _, err := backend.Receive(); err != nil {
			return
		}
	}
}

func TestAServerOfTheFirstReleaseMustBeUpgraded(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go greetAsFirstRelease(socket)
		}
	}()
	d := newDesk(t)
	d.target = []string{"-d", "postgres://" + listener.Addr().String() + "?sslmode=disable"}
	d.put("a.bed", "chr1\t1\t5\n", "t.csv", "v\n1\n")
	for _, command := range []string{
		"load D a.bed", "load T t.csv", "export T", "search D a.bed --sizes SIZES", "promote", "ui --no-open --http 127.0.0.1:0",
		`shell -c \d`, "shell --strict -c list()",
	} {
		d.refuses(1, "upgrade the server", strings.Fields(command)...)
	}
	d.do("shell", "-c", "list()")
	d.do("check")
}
