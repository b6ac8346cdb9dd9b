package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/internal/account"
	"arrayd/internal/lex"
)

func init() { register(newUserCommand) }

const passwordHelp = "The password is asked for at a terminal, and is otherwise the first line of standard input."

func newUserCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "user",
		Short: "Manage accounts",
		Long: `Manages accounts. Once one exists, every connection to the server needs a password.
A reader changes nothing, a writer changes arrays, and an admin also manages accounts and backups.`,
		Example: `  arrayd user add --data db root
  arrayd user add -U root --role write pipeline`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usageErrorf("expected add, passwd, remove or list") },
	}
	cmd.AddCommand(
		newUserAddCommand(),
		connected(&cobra.Command{
			Use: "passwd [flags] NAME", Short: "Change an account's password", Long: "Changes an account's password.\n" + passwordHelp,
			Example: "  arrayd user passwd -U pipeline pipeline", Args: cobra.ExactArgs(1),
		}, changePassword),
		connected(&cobra.Command{
			Use: "remove [flags] NAME", Short: "Remove an account, and end its connections",
			Example: "  arrayd user remove -U root pipeline", Args: cobra.ExactArgs(1),
		}, removeUser),
		connected(&cobra.Command{
			Use: "list", Short: "List the accounts and their roles", Example: "  arrayd user list -U root", Args: cobra.NoArgs,
		}, listUsers))
	return cmd
}

// connected gives a command the connection flags, and runs it on a connection.
func connected(cmd *cobra.Command, work func(cmd *cobra.Command, conn *connect.Conn, args []string) error) *cobra.Command {
	target := connect.Flags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withAnyRelease(cmd, target, func(_ context.Context, conn *connect.Conn) error { return work(cmd, conn, args) })
	}
	return cmd
}

func newUserAddCommand() *cobra.Command {
	var role string
	cmd := connected(&cobra.Command{
		Use: "add [flags] NAME", Short: "Add an account", Long: "Adds an account.\n" + passwordHelp,
		Example: "  arrayd user add -U root --role write pipeline < password.txt", Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, conn *connect.Conn, args []string) error {
		return addUser(cmd, conn, args[0], account.Role(role))
	})
	cmd.Flags().StringVar(&role, "role", "", "the `ROLE`: read, write or admin (default admin for the first account, then read)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains([]account.Role{"", account.Read, account.Write, account.Admin}, account.Role(role)) {
			return usageErrorf("--role is %q, not read, write or admin", role)
		}
		return nil
	}
	return cmd
}

func addUser(cmd *cobra.Command, conn *connect.Conn, name string, role account.Role) error {
	others, err := conn.Records(cmd.Context(), "SHOW USERS")
	if err != nil {
		return err
	}
	if len(others) == 0 {
		role = cmp.Or(role, account.Admin)
	}
	role = cmp.Or(role, account.Read)
	verifier, err := readVerifier(cmd, name)
	if err != nil {
		return err
	}
	statement := fmt.Sprintf("CREATE USER %s ROLE %s PASSWORD %s", lex.QuoteName(name), role, lex.QuoteString(verifier))
	return changeAccount(cmd, conn, statement, fmt.Sprintf("Added %s, with the role %s.", name, role))
}

func changePassword(cmd *cobra.Command, conn *connect.Conn, args []string) error {
	verifier, err := readVerifier(cmd, args[0])
	if err != nil {
		return err
	}
	statement := fmt.Sprintf("ALTER USER %s PASSWORD %s", lex.QuoteName(args[0]), lex.QuoteString(verifier))
	return changeAccount(cmd, conn, statement, "Changed the password of "+args[0]+".")
}

func removeUser(cmd *cobra.Command, conn *connect.Conn, args []string) error {
	return changeAccount(cmd, conn, "DROP USER "+lex.QuoteName(args[0]), "Removed "+args[0]+".")
}

func changeAccount(cmd *cobra.Command, conn *connect.Conn, statement, done string) error {
	if err := conn.Run(cmd.Context(), statement); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), printable.Line(done))
	return nil
}

func listUsers(cmd *cobra.Command, conn *connect.Conn, _ []string) error {
	rows, err := conn.Query(cmd.Context(), "SHOW USERS")
	if err != nil {
		return err
	}
	return table.Aligned(cmd.OutOrStdout(), rows.Columns, rows.Each)
}

// readVerifier reads a new password and returns what the server keeps in its place,
// so that the password itself never leaves this process.
func readVerifier(cmd *cobra.Command, name string) (string, error) {
	password, err := readNewPassword(cmd, name)
	if err != nil {
		return "", err
	}
	if password == "" {
		return "", errors.New("the password is empty")
	}
	return account.NewVerifier(password)
}

func readNewPassword(cmd *cobra.Command, name string) (string, error) {
	if !printable.IsTerminal(cmd.InOrStdin()) {
		lines := bufio.NewScanner(cmd.InOrStdin())
		lines.Scan()
		return lines.Text(), lines.Err()
	}
	password, err := connect.AskPassword("New password for " + printable.Line(name) + ": ")
	if err != nil {
		return "", err
	}
	again, err := connect.AskPassword("The same again: ")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}
