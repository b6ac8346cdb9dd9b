package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync/atomic"

	"arrayd/cmd/arrayd/internal/connect"
)

// Access says who may use a console, and as whom each connects to the database.
//
// Without accounts, the holder of the console's token connects as the console itself does. With accounts the
// token is worth nothing, and everybody gives a password, either with each request or once, for a session.
type Access struct {
	// dialer returns the means to connect on behalf of the client at an address.
	dialer func(client string) (connect.Dialer, error)
	token  string
	// ticket can be exchanged for the token, once.
	ticket atomic.Pointer[string]
	// sessions is nil if nobody may sign in to an account.
	sessions    *sessionStore
	hasAccounts func() (bool, error)
}

// ByToken lets whoever has a new token connect as dialer does.
func ByToken(dialer connect.Dialer) *Access {
	return &Access{
		token:       rand.Text(),
		dialer:      func(string) (connect.Dialer, error) { return dialer, nil },
		hasAccounts: func() (bool, error) { return false, nil },
	}
}

// ByAccount lets people sign in to their accounts. Sessions are kept in a folder, so that they outlast the process,
// and so is the token, which serves while there are no accounts. The dialer must have no password of its own.
func ByAccount(dialer func(client string) (connect.Dialer, error), hasAccounts func() (bool, error), folder string) (*Access, error) {
	sessions, err := openSessionStore(folder)
	if err != nil {
		return nil, err
	}
	a := &Access{dialer: dialer, sessions: sessions, hasAccounts: hasAccounts}
	a.token, err = sessions.lastingToken()
	return a, err
}

// Token returns the secret that belongs in the console's address.
func (a *Access) Token() string { return a.token }

// Ticket returns a secret that serves as the token for one sign-in. It is for the command
// that opens a browser, whose arguments other users of the machine can see.
func (a *Access) Ticket() string {
	ticket := rand.Text()
	a.ticket.Store(&ticket)
	return ticket
}

// redeem returns the token in exchange for the ticket, and any other secret as it is.
func (a *Access) redeem(secret string) string {
	if ticket := a.ticket.Load(); ticket != nil && isSecret(secret, *ticket) && a.ticket.CompareAndSwap(ticket, nil) {
		return a.token
	}
	return secret
}

func isSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// credentials are what a client offers as proof: a token, or else a user and a password.
type credentials struct {
	Token    string `json:"token,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
}

func credentialsOf(r *http.Request) (given credentials) {
	if token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); isBearer {
		return credentials{Token: token}
	}
	given.User, given.Password, _ = r.BasicAuth()
	return given
}

// admit connects as the one whom the credentials name.
func (a *Access) admit(r *http.Request, given credentials, e effect, notify func(string)) (*connect.Conn, error) {
	dialer, err := a.dialerFor(r, given)
	if err != nil {
		return nil, err
	}
	if e == reading {
		dialer = dialer.ReadOnly()
	}
	conn, err := dialer.Dial(r.Context(), notify)
	switch {
	case err == nil:
		return conn, nil
	case a.sessions == nil || connect.Code(err) != connect.BadPassword:
		return nil, refusal(http.StatusServiceUnavailable, "cannot reach the database: %s", failureOf(err).Message)
	case given.Token == "":
		return nil, errWrongPassword()
	}
	// The session's password is of no more use. Kept, it would be tried at each request, and would work again if it were set again.
	if err := a.sessions.end(given.Token); err != nil {
		return nil, err
	}
	return nil, challenge(needsPassword, "the account has been removed or has a new password, so sign in again")
}

func errWrongPassword() error {
	return challenge(needsPassword, "the user's name or the password is wrong")
}

func (a *Access) dialerFor(r *http.Request, given credentials) (connect.Dialer, error) {
	hasAccounts, err := a.hasAccounts()
	if hasAccounts && given.Token != "" {
		given = a.sessions.find(given.Token)
	}
	switch {
	case err != nil:
		return connect.Dialer{}, err
	case hasAccounts && given.User == "":
		return connect.Dialer{}, challenge(needsPassword, "sign in with an account's name and password")
	case hasAccounts && strings.ContainsRune(given.User, 0): // which would end the name in the protocol, and make settings of the rest
		return connect.Dialer{}, errWrongPassword()
	case !hasAccounts && !isSecret(given.Token, a.token):
		return connect.Dialer{}, challenge(needsToken, "the console needs the token in the address that arrayd printed when it started")
	}
	dialer, err := a.dialer(r.RemoteAddr)
	if err == nil && hasAccounts {
		dialer = dialer.As(given.User, given.Password)
	}
	return dialer, err
}

// What a client that is refused should offer.
const (
	needsToken    = "token"
	needsPassword = "password"
)

// challenge tells a client that has no valid credentials which kind it needs.
func challenge(needs, message string) error {
	return &failure{status: http.StatusUnauthorized, Code: "28000", Needs: needs, Message: message}
}
