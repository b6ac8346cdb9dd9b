package server

import (
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
)

const five = "build(<v:int64>[i=0:4], i*i)"

var (
	syncMessage  = &pgproto3.Sync{}
	flushMessage = &pgproto3.Flush{}
)

func query(text string) *pgproto3.Query { return &pgproto3.Query{String: text} }

func TestSimpleQueryStopsAtTheFirstError(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	r.send(query("create array A <v:int64>[i=0:1; j=0:1];; scan(A); scan(B); remove(A)"), query(" ; -- nothing"), query("scan(A)"))
	r.expect("CREATE_ARRAY RowDescription SELECT_0 ERROR(42P01) Ready(I) EmptyQueryResponse Ready(I) RowDescription SELECT_0 Ready(I)")
}

func TestPortalsResume(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	fetch := func(n uint32) *pgproto3.Execute { return &pgproto3.Execute{Portal: "p", MaxRows: n} }
	bind := &pgproto3.Bind{PreparedStatement: "s", DestinationPortal: "p"}

	r.send(&pgproto3.Parse{Name: "s", Query: five}, bind, &pgproto3.Describe{ObjectType: 'P', Name: "p"}, fetch(2), flushMessage)
	r.expect("ParseComplete BindComplete RowDescription Row(0) Row(1) PortalSuspended")
	r.send(fetch(1), syncMessage, fetch(1), syncMessage)
	r.expect("Row(2) PortalSuspended Ready(I) ERROR(34000) Ready(I)")

	r.send(query("begin"), bind, fetch(3), syncMessage, bind, syncMessage)
	r.expect("BEGIN Ready(T) BindComplete Row(0) Row(1) Row(2) PortalSuspended Ready(T) ERROR(42P03) Ready(T)")
	r.send(fetch(math.MaxUint32), fetch(0), syncMessage, query("commit"), fetch(0), syncMessage)
	r.expect("Row(3) Row(4) SELECT_2 SELECT_0 Ready(T) COMMIT Ready(I) ERROR(34000) Ready(I)")
}

func TestAWriteRunsOnceAndToItsEnd(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	once := &pgproto3.Execute{MaxRows: 1}
	r.send(&pgproto3.Parse{Query: "store(" + five + ", A)"}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Bind{}, once, once, syncMessage)
	r.expect("ParseComplete ParameterDescription NoData BindComplete INSERT_0_5 ERROR(55000) Ready(I)")
}

func TestErrorsAreFlushedAndSkipToSync(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	r.send(&pgproto3.Parse{Query: "scan("}, &pgproto3.Describe{ObjectType: 'S'}, flushMessage)
	r.expect("ERROR(42601)")
	r.send(query("select 1"), &pgproto3.Execute{}, syncMessage, syncMessage)
	r.expect("Ready(I) Ready(I)")

	r.send(&pgproto3.Parse{Name: "s", Query: "filter(" + five + ", v = $1)"}, syncMessage)
	r.expect("ParseComplete Ready(I)")
	one := [][]byte{[]byte("1")}
	for _, test := range []struct {
		message pgproto3.FrontendMessage
		want    string
	}{
		{&pgproto3.Parse{Name: "s", Query: five}, "ERROR(42P05)"},
		{&pgproto3.Parse{Query: five + ";" + five}, "ERROR(42601)"},
		{&pgproto3.Parse{Query: strings.Repeat(" ", maxQueryText+1)}, "ERROR(54000)"},
		{&pgproto3.Bind{PreparedStatement: "t"}, "ERROR(26000)"},
		{&pgproto3.Bind{PreparedStatement: "s"}, "ERROR(08P01)"},
		{&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ParameterFormatCodes: []int16{2}}, "ERROR(08P01)"},
		{&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ParameterFormatCodes: []int16{1}}, "ERROR(22P03)"},
		{&pgproto3.Bind{PreparedStatement: "s", Parameters: one, ResultFormatCodes: []int16{0, 0, 0}}, "ERROR(08P01)"},
		{&pgproto3.Describe{ObjectType: 'X'}, "ERROR(08P01)"},
		{&pgproto3.Close{ObjectType: 'X'}, "ERROR(08P01)"},
		{&pgproto3.Close{ObjectType: 'P', Name: "unknown"}, "CloseComplete"},
	} {
		r.send(test.message, syncMessage)
		r.expect(test.want + " Ready(I)")
	}
}

func TestChangedColumnsAskForANewPrepare(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	r.send(query("create array A <v:int64>[i=0:1]"), &pgproto3.Parse{Name: "s", Query: "scan(A)"})
	r.send(query("remove(A); create array A <v:double>[i=0:1]"), &pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Execute{}, syncMessage)
	r.expect("CREATE_ARRAY Ready(I) ParseComplete DROP_ARRAY CREATE_ARRAY Ready(I) BindComplete ERROR(0A000RevalidateCachedQuery) Ready(I)")
}

func TestCopyInTheExtendedProtocol(t *testing.T) {
	r := start(t, Options{}).connectRaw()
	r.send(query("create array A <v:int64>[i=0:9]"), &pgproto3.Parse{Query: "COPY A FROM STDIN"}, &pgproto3.Bind{}, &pgproto3.Execute{}, syncMessage)
	r.expect("CREATE_ARRAY Ready(I) ParseComplete BindComplete CopyInResponse")
	r.send(&pgproto3.CopyData{Data: []byte("1\t")}, flushMessage, &pgproto3.CopyData{Data: []byte("2\n")}, &pgproto3.CopyDone{}, syncMessage)
	r.expect("COPY_1 Ready(I)")

	r.send(query("COPY B FROM STDIN"), &pgproto3.CopyData{Data: []byte("1\n")}, &pgproto3.CopyDone{}, query("COPY A FROM STDIN"), query("select 1"))
	r.expect("ERROR(42P01) Ready(I) CopyInResponse FATAL(08P01) closed")
}

func TestStartUp(t *testing.T) {
	f := start(t, Options{})
	r := f.dialRaw()
	r.write(gssEncRequest)
	r.expectBytes("N")
	r.write(sslRequest)
	r.expectBytes("N")
	r.write(packet("\x00\x03\x00\x02" + startupBody))
	r.expectBytes("v\x00\x00\x00\x0c\x00\x03\x00\x00\x00\x00\x00\x00")
	r.expect("AuthenticationOk Ready(I)")

	r = f.dialRaw()
	r.write(packet("\x00\x03\x00\x00_pq_.x\x001\x00" + startupBody))
	r.expectBytes("v" + packet("\x00\x03\x00\x00\x00\x00\x00\x01_pq_.x\x00"))
	r.expect("AuthenticationOk Ready(I)")

	r = f.dialRaw()
	r.write(sslRequest + sslRequest)
	r.expectBytes("N")
	r.expect("FATAL(08P01) closed")

	for data, want := range map[string]string{
		"GET / HTTP/1.1\r\n\r\n":                         "FATAL(08P01) closed",
		"\x00\x00\x00\x04":                               "FATAL(08P01) closed",
		packet("\x00\x02\x00\x00" + startupBody):         "FATAL(0A000) closed",
		packet("\x00\x03\x00\x00user"):                   "FATAL(08P01) closed",
		packet("\x00\x03\x00\x00database\x00x\x00\x00"):  "FATAL(28000) closed",
		packet("\x04\xd2\x16\x2e" + "a long cancel key"): "closed",
		"\x16\x03\x01":                                   "closed",
	} {
		r := f.dialRaw()
		r.write(data)
		r.expect(want)
	}
}

func TestPlaintextCannotRideBehindARequestForTLS(t *testing.T) {
	config, _ := selfSigned(t)
	r := start(t, Options{TLS: config}).dialRaw()
	r.write(sslRequest + startup)
	r.expect("FATAL(08P01) closed")
}

var malformed = map[string]string{
	"a huge length":            "Q\x10\x00\x00\x00",
	"a negative length":        "Q\xff\xff\xff\xff",
	"a length below 4":         "Q\x00\x00\x00\x03",
	"an empty Query":           "Q" + packet(""),
	"an empty CopyFail":        "f" + packet(""),
	"a parameter of length -2": "B" + packet("\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe\x00\x00"),
	"a short FunctionCall":     "F" + packet("\x00"),
	"an unended Parse":         "P" + packet("name"),
	"an unended Execute":       "E" + packet("name"),
	"an unknown type":          "\x00" + packet(""),
	"a late password":          "p" + packet("x\x00"),
}

func TestMalformedMessagesEndOnlyTheirConnection(t *testing.T) {
	f := start(t, Options{})
	for name, data := range malformed {
		t.Log(name)
		r := f.connectRaw()
		r.write(data)
		r.expect("FATAL(08P01) closed")
	}

	f.connect().addUser("ann", "admin")
	for data, want := range map[string]string{
		"p" + packet("SCRAM-SHA-256\x00"):                   "FATAL(08P01)",
		"p\x00\x00\x27\x11":                                 "FATAL(08P01)",
		encode(t, query("select 1")):                        "FATAL(08P01)",
		"p" + packet("PLAIN\x00"+packet("n,,n=,r=x")):       "FATAL(28P01)",
		"p" + packet("SCRAM-SHA-256\x00"+packet("rubbish")): "FATAL(28P01)",
	} {
		r := f.dialRaw()
		r.write(startup + data)
		r.expect("AuthenticationSASL " + want + " closed")
	}
	equal(t, "afterwards", f.login("ann").simple("select 1"), "1")
}

func TestAnUnknownUserIsChallengedLikeAnyOther(t *testing.T) {
	f := start(t, Options{})
	f.connect().addUser("root", "admin")
	saltOf := func(user string) string {
		r := f.dialRaw()
		r.write(packet("\x00\x03\x00\x00user\x00"+user+"\x00\x00") + "p" + packet("SCRAM-SHA-256\x00"+packet("y,,n=,r=x")))
		r.expect("AuthenticationSASL")
		message, err := r.frontend.Receive()
		check(t, err)
		_, salt, _ := strings.Cut(string(message.(*pgproto3.AuthenticationSASLContinue).Data), ",")
		return salt
	}
	first := saltOf("nobody")
	equal(t, "asked again", saltOf("nobody"), first)
	equal(t, "length", len(first), len(saltOf("root")))
	equal(t, "same as another's", first == saltOf("somebody"), false)
}

func TestNULCannotForgeAFieldOfAnError(t *testing.T) {
	equal(t, "text", sendable("a\x00C00000"), "a\ufffdC00000")
	c := start(t, Options{}).connect()
	c.must("create array A <v:int64>[i=0:9]")
	equal(t, "code", code(c.copyIn("COPY A FROM STDIN", "1\t\x00C00000\x00\n")), "22P02")
}

// FuzzConversation sends any bytes, from the first on. The server must neither panic nor hang.
func FuzzConversation(f *testing.F) {
	for _, data := range malformed {
		f.Add([]byte(startup + data))
	}
	for _, text := range []string{
		"begin; declare c cursor with hold for scan(A); fetch 2 c; move all c; close c; savepoint a; rollback to a; end",
		"prepare p(int8) as filter(A, i = $1); execute p(1); deallocate p; set local time zone 'x'; show all; reset all",
		"copy (scan(A)) to stdout (format csv, header, quote '''', null 'x'); copy A(s) to stdout binary",
		`select c.oid, n.nspname, c.relname from pg_class c where c.relname operator(~) '^(a)$'; select * from A limit 1`,
	} {
		f.Add([]byte(sslRequest + startup + encode(f, query(text))))
	}
	for format, data := range map[string]string{
		"text": "1\ta\\x41\t2\n\\.\n", "csv header": "i,s,n\r\n1,\"a\"\"\",2",
		"binary": "PGCOPY\n\xff\r\n\x00" + strings.Repeat("\x00", 8) + "\x00\x03\x00\x00\x00\x08" + strings.Repeat("\x00", 8) +
			"\xff\xff\xff\xff\x00\x00\x00\x0a\x00\x01\x00\x00\x00\x00\x00\x00\x00\x07",
	} {
		f.Add([]byte(startup + encode(f, query("copy A from stdin "+format), &pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{})))
	}
	f.Add([]byte(startup + encode(f,
		&pgproto3.Parse{Name: "s", Query: "filter(A, n > $1)", ParameterOIDs: []uint32{1700}}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{0, 1, 0xff, 0xff, 0, 0, 0, 1, 0, 5}}},
		&pgproto3.Execute{MaxRows: 1}, flushMessage, &pgproto3.Execute{}, &pgproto3.Close{ObjectType: 'P'}, syncMessage)))

	server := start(f, Options{})
	server.connect().must("store(apply(build(<s:string>[i=0:9], 'x'), n, uint64(i)), A)")
	f.Fuzz(func(t *testing.T, data []byte) {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, ours) }()
		go func() {
			_, _ = ours.Write(append(data[:len(data):len(data)], encode(t, syncMessage)...))
			_, _ = ours.Write([]byte(encode(t, &pgproto3.Terminate{}))) // returns when all before it has been read
			_ = ours.Close()
		}()
		hang := time.AfterFunc(time.Minute, func() { panic(fmt.Sprintf("the server hangs on %q", data)) })
		defer hang.Stop()
		server.ServeConn(theirs)
		if log := server.log.String(); strings.Contains(log, "level=ERROR") {
			t.Fatal(log)
		}
		server.log.Reset()
	})
}
