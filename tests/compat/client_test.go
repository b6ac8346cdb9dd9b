package compat_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"arrayd/internal/testing/testenv"
)

// A folder client-N has commands.sh, and in conversations.zip the bytes that passed when the commands of the Nth release ran it
// against their own server. Building that release takes minutes, so its bytes stand in for it.
const conversationsZip = "conversations.zip"

var record = flag.String("record", "", "record the conversations of commands.sh in this `folder`")

// TestEarlierClientsGetTheSameAnswers sends what an earlier load, export and shell sent, and expects what they were told.
func TestEarlierClientsGetTheSameAnswers(t *testing.T) {
	for _, saved := range glob(t, "client-*/"+conversationsZip) {
		server := testenv.Serve(t, t.TempDir())
		conversations := glob(t, filepath.Join(copyOf(t, saved), "*.sent"))
		if len(conversations) == 0 {
			t.Fatalf("%s is empty", saved)
		}
		for _, path := range conversations {
			name := strings.TrimSuffix(path, ".sent")
			t.Run(filepath.Join(filepath.Dir(saved), filepath.Base(name)), func(t *testing.T) {
				sent, err := os.ReadFile(path)
				must(t, err)
				received, err := os.ReadFile(name + ".received")
				must(t, err)
				replay(t, server, sent, received)
			})
		}
	}
}

// replay sends a client's messages in order, and waits for an answer wherever the client had to.
func replay(t *testing.T, server *testenv.Server, sent, received []byte) {
	conn, err := net.Dial("tcp", "127.0.0.1:"+server.Port)
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	now, then := pgproto3.NewFrontend(conn, nil), pgproto3.NewFrontend(bytes.NewReader(received), nil)

	// The messages that get an answer are Query and Sync or, once the server has accepted a COPY, CopyDone and CopyFail.
	answered := map[bool]string{false: "QS", true: "cf"}
	isCopying := false
	for typeBytes := 0; len(sent) > 0; typeBytes = 1 { // The first message has no type.
		message := sent[:typeBytes+int(binary.BigEndian.Uint32(sent[typeBytes:]))]
		sent = sent[len(message):]
		_, err := conn.Write(message)
		must(t, err)
		if typeBytes == 0 || strings.IndexByte(answered[isCopying], message[0]) >= 0 {
			t.Logf("after %.300q", message)
			want := readAnswer(t, then)
			wantLines(t, readAnswer(t, now), want)
			isCopying = strings.Contains(want[len(want)-1], "CopyInResponse")
		}
	}
}

// readAnswer describes the server's messages until it is the client's turn. It leaves out what is free to change.
func readAnswer(t *testing.T, from *pgproto3.Frontend) (answer []string) {
	for {
		message, err := from.Receive()
		must(t, err)
		switch message := message.(type) {
		case *pgproto3.ParameterStatus, *pgproto3.BackendKeyData, *pgproto3.NoticeResponse:
		case *pgproto3.ErrorResponse:
			answer = append(answer, "error "+message.Code)
		case *pgproto3.DataRow:
			encoded, err := message.Encode(nil) // which tells a null from an empty text
			must(t, err)
			answer = append(answer, fmt.Sprintf("%q", encoded))
		case *pgproto3.RowDescription:
			for _, field := range message.Fields {
				answer = append(answer, fmt.Sprintf("column %s of type %d in format %d", field.Name, field.DataTypeOID, field.Format))
			}
		case *pgproto3.CopyInResponse, *pgproto3.ReadyForQuery:
			return append(answer, fmt.Sprintf("%#v", message))
		default:
			answer = append(answer, fmt.Sprintf("%T %q", message, message))
		}
	}
}

// TestRecordClient makes the archive of a new folder:
//
//	ARRAYD_TEST_BINARY=/release/arrayd go test ./tests/compat -run TestRecordClient -record client-2
func TestRecordClient(t *testing.T) {
	if *record == "" {
		t.Skip("only with -record")
	}
	server, recordings := testenv.Serve(t, t.TempDir()), t.TempDir()
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var relays sync.WaitGroup
	relays.Go(func() {
		for number := 0; ; number++ {
			client, err := proxy.Accept()
			if err != nil {
				return
			}
			relays.Go(func() {
				if err := relay(client, server, filepath.Join(recordings, fmt.Sprintf("%03d", number))); err != nil {
					t.Error(err)
				}
			})
		}
	})
	script, err := filepath.Abs(filepath.Join(*record, "commands.sh"))
	must(t, err)
	cmd := withArrayd(testenv.Binary(t), server.Command("sh", script))
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "PGSSLMODE=disable", fmt.Sprint("PGPORT=", proxy.Addr().(*net.TCPAddr).Port))
	testenv.Output(t, cmd)
	must(t, proxy.Close())
	relays.Wait()
	writeZip(t, filepath.Join(*record, conversationsZip), recordings)
}

// relay joins a client to the server, and writes what passes each way to a file.
func relay(client net.Conn, server *testenv.Server, name string) error {
	defer client.Close()
	conn, err := net.Dial("tcp", "127.0.0.1:"+server.Port)
	if err != nil {
		return err
	}
	var sent, received bytes.Buffer
	var answering sync.WaitGroup
	answering.Go(func() { _, _ = io.Copy(client, io.TeeReader(conn, &received)) }) // It ends when conn is closed.
	_, err = io.Copy(conn, io.TeeReader(client, &sent))
	err = errors.Join(err, conn.Close())
	answering.Wait()
	return errors.Join(err, os.WriteFile(name+".sent", sent.Bytes(), 0o644), os.WriteFile(name+".received", received.Bytes(), 0o644))
}
