package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"arrayd/internal/testing/testenv"
)

// terminal is arrayd on a pseudo-terminal.
type terminal struct {
	*testing.T
	process *exec.Cmd
	keys    *os.File
	output  chan string
	unread  string
}

func startTerminal(t *testing.T, pager string, args ...string) *terminal {
	t.Helper()
	process := program(t, args...)
	process.Env = append(process.Env, "TERM=xterm", "ARRAYD_HISTORY=history", "INPUTRC="+os.DevNull, "PAGER="+pager)
	keys, err := pty.StartWithSize(process, &pty.Winsize{Rows: 24, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keys.Close() })
	term := &terminal{T: t, process: process, keys: keys, output: make(chan string, 1<<16)}
	go func() {
		defer close(term.output)
		buffer := make([]byte, 64<<10)
		for {
			n, err := keys.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	return term
}

// await returns the output up to the next place where text shows.
func (t *terminal) await(text string) string {
	t.Helper()
	for patience := time.After(time.Minute); ; {
		if before, after, found := strings.Cut(t.unread, text); found {
			t.unread = after
			return before
		}
		select {
		case more, isOpen := <-t.output:
			t.unread += more
			if !isOpen {
				t.Fatalf("the program ended before it showed %q:\n%q", text, t.unread)
			}
		case <-patience:
			t.Fatalf("%q never showed:\n%q", text, t.unread)
		}
	}
}

func (t *terminal) press(keys string) {
	t.Helper()
	if _, err := t.keys.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

// enter types at the next prompt.
func (t *terminal) enter(keys string) {
	t.Helper()
	t.await("\x1b[?2004h") // the editor asks for bracketed paste once it has the terminal
	t.press(keys)
}

func (t *terminal) awaitSuccess() {
	t.Helper()
	if err := t.process.Wait(); err != nil {
		t.Errorf("the program ended with %v", err)
	}
}

func TestEditingCompletionAndHistory(t *testing.T) {
	d := newDesk(t)
	term := startTerminal(t, "", "shell", "--data", "db")
	term.enter("store(build(<weight:int64>[row=0:1;\rcolumn=0:2], row + 41),\rGRID);\r")
	term.await("INSERT 0 6")
	term.enter("never finished (\x03")
	term.enter("aggrega\t(GR\t, sum(wei\t), colu\t);\r")
	term.await("      2 |         83\r\n(3 rows)")
	term.enter("CREATE USER x ROLE admin PASSWORD 'hush';\r")
	term.await("ERROR")
	term.enter("build(<s:string>[i=0:0], 'Zoë' + '废');\r")
	term.await(" 0 | Zoë废\r\n")
	term.enter("\x04")
	term.awaitSuccess()

	term = startTerminal(t, "", "shell", "--data", "db")
	term.enter("\x1b[A\x1b[A\r")
	term.await("(3 rows)")
	term.enter("\\q\r")
	term.awaitSuccess()
	if history := d.read("history"); strings.Contains(history, "hush") {
		t.Errorf("the history holds a password:\n%s", history)
	}
}

func TestThePromptShowsAnOpenOrFailedTransaction(t *testing.T) {
	newDesk(t)
	term := startTerminal(t, "", "shell", "--data", "db")
	term.await("arrayd=> ")
	for _, step := range [][2]string{{"begin isolation level serializable;", "arrayd=*> "}, {"scan(Missing);", "arrayd=!> "}, {"rollback;", "arrayd=> "}} {
		term.press(step[0] + "\r")
		term.await(step[1])
	}
	term.press("\x04")
	term.awaitSuccess()
}

const endless = "build(<v:double>[i=0:999999999999], sin(i))"

func TestCtrlCCancelsTheQueryAndKeepsTheShell(t *testing.T) {
	client, _, stop := newDesk(t).served()
	defer stop()
	term := startTerminal(t, "", append([]string{"shell"}, client.target...)...)
	term.enter("aggregate(" + endless + ", sum(v));\r")
	term.await("Running for ")
	term.press("\x03")
	term.await("ERROR:  the statement was cancelled")
	term.enter("op_count(list('queries')) \\watch 0.05\r")
	term.await(" 0 |     1\r\n")
	term.await(" 0 |     1\r\n")
	term.press("\x03")
	term.enter("exit\r")
	term.awaitSuccess()
}

func TestTheShellOutlivesItsServer(t *testing.T) {
	d := newDesk(t)
	client, _, stop := d.served()
	term := startTerminal(t, "", append([]string{"shell"}, client.target...)...)
	term.enter("store(build(<v:int64>[i=0:2], i), A);\r")
	term.await("INSERT 0 3")
	stop()
	_, _, stop = d.served("--listen", "127.0.0.1:"+client.target[3])
	term.enter("scan(A);\r")
	term.await("Connecting again")
	term.await("(3 rows)")
	term.enter("begin isolation level serializable; op_count(A);\r")
	term.await("(1 row)")
	stop()
	_, _, stop = d.served("--listen", "127.0.0.1:"+client.target[3])
	term.enter("remove(A);\r")
	term.await("this input was not run")
	term.enter("scan(A);\r")
	term.await("(3 rows)")
	stop()
	term.enter("scan(A);\r")
	term.await("no server is listening")
	term.enter("\\q\r")
	term.awaitSuccess()
}

func TestQuittingThePagerEndsAnEndlessResult(t *testing.T) {
	newDesk(t)
	term := startTerminal(t, testenv.Program(t, "head")+" -n 3", "shell", "--data", "db")
	term.enter(endless + ";\r")
	term.await("-+-")
	term.enter("build(<v:int64>[i=0:5], 7);\r")
	if shown := term.await("(6 rows)"); strings.Contains(shown, "ERROR") || strings.Contains(shown, "lost") {
		t.Errorf("the shell showed %q", shown)
	}
	term.enter("\x04")
	term.awaitSuccess()
}

func TestDataCannotSteerTheTerminal(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "n,s\n1,\x1b]0;title\a\n")
	d.do("load", "A", "a.csv")
	for _, args := range [][]string{
		{"shell", "-c", "scan(A)"}, {"shell", "--csv", "-c", "scan(A)"}, {"shell", "-c", "COPY A TO STDOUT"},
		{"shell", "-c", `\x`, "-c", "scan(A)"}, {"export", "A"},
	} {
		term := startTerminal(t, "", append(args, d.target...)...)
		term.await(`\x1b]0;title\a`)
		term.awaitSuccess()
	}
}

func TestPasswordsAreAskedForAndNotShown(t *testing.T) {
	client, _, stop := newDesk(t).served()
	defer stop()
	term := startTerminal(t, "", append([]string{"user", "add", "root"}, client.target...)...)
	shown := ""
	for _, prompt := range []string{"New password for root: ", "again: "} {
		shown += term.await(prompt)
		term.press("hush\r")
	}
	shown += term.await("Added root")
	term.awaitSuccess()

	term = startTerminal(t, "", append([]string{"user", "list", "-U", "root"}, client.target...)...)
	term.await("Password for user root: ")
	term.press("hush\r")
	shown += term.await("root | admin")
	if strings.Contains(shown, "hush") {
		t.Errorf("the terminal showed %q", shown)
	}
	term.awaitSuccess()
}
