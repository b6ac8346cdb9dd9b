package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// server is a running arrayd or PostgreSQL, and a connection to it.
type server struct {
	*bench
	process    *exec.Cmd
	conn       *pgx.Conn
	port, data string
	// opening is the time from its start to its first connection.
	opening time.Duration
	// loadTimes has the time that each generated dataset took to load.
	loadTimes map[string]time.Duration
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// serveNew starts arrayd on an empty database.
func (b *bench) serveNew(flags ...string) (*server, error) {
	if err := os.RemoveAll(b.path("arrayd-data")); err != nil {
		return nil, err
	}
	return b.serve(flags...)
}

// serve starts arrayd on the database that the last one left.
func (b *bench) serve(flags ...string) (*server, error) {
	return b.serveIn(b.path("arrayd-data"), flags...)
}

func (b *bench) serveIn(data string, flags ...string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &server{bench: b, port: port, data: data, loadTimes: map[string]time.Duration{}}
	s.process = b.command(b.binary, append([]string{"serve", "--data", s.data, "--listen", "127.0.0.1:" + port}, flags...)...)
	return s, s.start()
}

func (s *server) logPath() string { return s.path("server-" + s.port + ".log") }

// start starts the process and connects as soon as it answers.
func (s *server) start() error {
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	s.process.Stderr = log
	start := time.Now()
	if err := s.process.Start(); err != nil {
		return err
	}
	for ; time.Since(start) < time.Minute && s.ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if s.conn, err = pgx.Connect(s.ctx, "host=127.0.0.1 user=bench dbname=postgres sslmode=disable port="+s.port); err == nil {
			s.opening = time.Since(start)
			return nil
		}
	}
	s.stop()
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("the server did not start: %w\n%s", err, said)
}

// stop ends the server, if it is still running.
func (s *server) stop() {
	if s == nil || s.process.ProcessState != nil {
		return
	}
	if s.conn != nil {
		_ = s.conn.Close(s.ctx)
	}
	_ = s.process.Process.Signal(syscall.SIGTERM)
	_ = s.process.Wait()
}

// peakMiB returns the most memory that a process had, once it has ended.
func peakMiB(process *exec.Cmd) float64 {
	kib := float64(process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		kib /= 1024
	}
	return kib / 1024
}

// loader returns the command arrayd load with the given arguments.
func (s *server) loader(args ...string) *exec.Cmd {
	return s.command(s.binary, append([]string{"load", "-h", "127.0.0.1", "-p", s.port}, args...)...)
}

func (s *server) load(args ...string) error {
	_, err := output(s.loader(args...))
	return err
}

// export runs arrayd export with the given arguments.
func (s *server) export(args ...string) error {
	_, err := output(s.command(s.binary, append([]string{"export", "-h", "127.0.0.1", "-p", s.port}, args...)...))
	return err
}

// loading returns the task of loading a file into an array that does not exist.
func (s *server) loading(name string, args ...string) task {
	return task{
		before: func() error {
			_, _ = s.ask("remove(" + name + ")") // it is not there the first time
			return nil
		},
		run: func() (answer, error) { return nil, s.load(append([]string{name}, args...)...) },
	}
}

// exporting returns the task of writing a file that does not exist.
func (s *server) exporting(path string, args ...string) task {
	return task{
		before: func() error { return os.RemoveAll(path) },
		run:    func() (answer, error) { return nil, s.export(append([]string{"-o", path}, args...)...) },
	}
}

// loadBoth loads a dataset as DS and REF.
func (s *server) loadBoth(d dataset) error {
	return errors.Join(s.load("DS", d.folder), s.load("REF", d.reference))
}

// ask sends statements as plain text, and returns the rows of the last, less the column i
// of an aggregate without groups or the column $n of a sort.
func (s *server) ask(afl string) (answer, error) {
	results := s.conn.PgConn().Exec(s.ctx, afl)
	var rows answer
	var faults error
	for results.NextResult() {
		result := results.ResultReader()
		for rows = nil; result.NextRow(); {
			values, fields := result.Values(), result.FieldDescriptions()
			if name := fields[0].Name; name == "i" || name == "$n" {
				values, fields = values[1:], fields[1:]
			}
			row := make([]float64, len(values))
			for i, value := range values {
				if fields[i].DataTypeOID == pgtype.TextOID {
					row[i] = checksum(string(value))
					continue
				}
				var err error
				row[i], err = strconv.ParseFloat(string(value), 64)
				faults = errors.Join(faults, err)
			}
			rows = append(rows, row)
		}
	}
	return rows, errors.Join(results.Close(), faults)
}

func (s *server) query(afl string) task {
	return task{run: func() (answer, error) { return s.ask(afl) }}
}

// bytesIn returns the size of the files in and under a path.
func bytesIn(path string) (total float64, err error) {
	err = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += float64(info.Size())
		}
		return err
	})
	return total, err
}
