package connect

import (
	"fmt"
	"os"

	"golang.org/x/term"
)

// AskPassword reads a password from the terminal without showing it. It works while
// standard input carries data.
func AskPassword(prompt string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	fmt.Fprint(tty, prompt)
	defer fmt.Fprintln(tty)
	password, err := term.ReadPassword(int(tty.Fd()))
	return string(password), err
}
