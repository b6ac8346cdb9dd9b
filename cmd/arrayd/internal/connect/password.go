package connect

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/term"
)

// AskPassword reads a password from the terminal without showing it. It works while
// standard input carries data. Ctrl-C gives [context.Canceled].
func AskPassword(prompt string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	// In raw mode Ctrl-C is a key, so it cannot leave the terminal without its echo.
	state, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(tty.Fd()), state) //nolint:errcheck // nothing more can be done for the terminal
	password, err := term.NewTerminal(tty, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return password, err
}
