package shell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/mattn/go-runewidth"

	"arrayd/cmd/arrayd/internal/plot"
	"arrayd/internal/lazyregexp"
)

// errPagerQuit means that the reader has seen enough. It is no failure.
var errPagerQuit = errors.New("the pager has quit")

// pager holds output back until it is known not to fit the screen, then pipes it to $PAGER.
type pager struct {
	terminal, errors io.Writer
	screen           plot.Screen
	held             []byte
	// sink takes the output once it is no longer held: the process's input, or the terminal.
	sink    io.Writer
	pipe    io.WriteCloser
	process *exec.Cmd
}

func newPager(terminal, errors io.Writer, screen plot.Screen) *pager {
	return &pager{terminal: terminal, errors: errors, screen: screen}
}

func (p *pager) Write(data []byte) (int, error) {
	size := len(data)
	if p.sink == nil {
		p.held = append(p.held, data...)
		if p.fits() {
			return size, nil
		}
		p.start()
		data, p.held = p.held, nil
	}
	if _, err := p.sink.Write(data); err != nil {
		return 0, errPagerQuit
	}
	return size, nil
}

var colourCode = lazyregexp.New("\x1b\\[[0-9;]*m")

func (p *pager) fits() bool {
	lines := 0
	for line := range bytes.Lines(p.held) {
		lines++
		if lines >= p.screen.Height || runewidth.StringWidth(string(colourCode().ReplaceAll(line, nil))) > p.screen.Width {
			return false
		}
	}
	return true
}

func (p *pager) start() {
	p.sink = p.terminal
	setting, isSet := os.LookupEnv("PAGER")
	if !isSet {
		setting, _ = exec.LookPath("less") // without it, there is no pager
	}
	words := strings.Fields(setting)
	if len(words) == 0 {
		return
	}
	process := exec.Command(words[0], words[1:]...)
	process.Stdout, process.Stderr = p.terminal, p.errors
	// Keep colours, scroll wide tables sideways, and leave the text on the screen.
	process.Env = append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRSX"))
	pipe, err := process.StdinPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		fmt.Fprintln(p.errors, "cannot start the pager:", err)
		return
	}
	p.sink, p.pipe, p.process = pipe, pipe, process
}

// Close prints what was held back, or waits for the reader to quit the pager.
func (p *pager) Close() error {
	if p.process == nil {
		_, err := p.terminal.Write(p.held)
		return err
	}
	_ = p.pipe.Close()
	_ = p.process.Wait() // how a pager ends says nothing about the query
	return nil
}
