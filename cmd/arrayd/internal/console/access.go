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
// The holder of the console's token connects as the console itself does, which a server that has accounts
// refuses. Everybody else gives an account's password, either with each request or once, for a session.
type Access struct {
	// dialer returns the means to connect on behalf of the client at an address.
	dialer func(client string) (connect.Dialer, error)
	// token is empty if there is none.
	token string
	// ticket can be exchanged for the token, once.
	ticket atomic.Pointer[string]
	// sessions is nil if nobody may sign in to an account.
	sessions *sessionStore
}

// ByToken lets whoever has a new token connect as dialer does.
func ByToken(dialer connect.Dialer) *Access {
	return &Access{token: rand.Text(), dialer: func(string) (connect.Dialer, error) { return dialer, nil }}
}

// ByAccount lets people sign in to their accounts. Sessions are kept in a folder, so that they outlast the process,
// and so is the token, if there is to be one. The dialer must have no password of its own.
func ByAccount(dialer func(client string) (connect.Dialer, error), folder string, hasToken bool) (*Access, error) {
	sessions, err := openSessionStore(folder)
	if err != nil {
		return nil, err
	}
	a := &Access{dialer: dialer, sessions: sessions}
	if hasToken {
		a.token, err = sessions.lastingToken()
	}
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
	dialer, err := a.dialer(r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	if !isSecret(given.Token, a.token) {
		if a.sessions != nil && given.Token != "" {
			given = a.sessions.find(given.Token)
		}
		if a.sessions == nil || given.User == "" {
			return nil, a.challenge(r)
		}
		dialer = dialer.As(given.User, given.Password)
	}
	if e == reading {
		dialer = dialer.ReadOnly()
	}
	conn, err := dialer.Dial(r.Context(), notify)
	if err == nil {
		return conn, nil
	}
	switch {
	case given.User != "" && connect.Code(err) == connect.BadPassword:
		return nil, &failure{status: http.StatusUnauthorized, Code: connect.BadPassword, Needs: needsPassword, Message: "the user's name or the password is wrong"}
	case a.sessions != nil && (given.User == "" && a.hasAccounts(r) || given.User != "" && a.trustsAnyone(r)):
		return nil, a.challenge(r) // the database has got its first account, or lost its last
	}
	return nil, refusal(http.StatusServiceUnavailable, "cannot reach the database: %s", failureOf(err).Message)
}

// What a client that is refused should offer.
const (
	needsToken    = "token"
	needsPassword = "password"
)

// challenge tells a client that has no valid credentials which kind it needs.
func (a *Access) challenge(r *http.Request) error {
	f := &failure{status: http.StatusUnauthorized, Code: "28000"}
	switch {
	case a.sessions != nil && a.hasAccounts(r):
		f.Needs, f.Message = needsPassword, "sign in with an account's name and password"
	case a.token == "":
		f.Needs, f.Message = needsPassword, "the server has no accounts, so it takes no connections at this address"
	default:
		f.Needs, f.Message = needsToken, "the console needs the token in the address that arrayd printed when it started"
	}
	return f
}

// probe tries to connect as the console itself.
func (a *Access) probe(r *http.Request) error {
	dialer, err := a.dialer(r.RemoteAddr)
	if err != nil {
		return err
	}
	conn, err := dialer.Dial(r.Context(), func(string) {})
	if err != nil {
		return err
	}
	return conn.Close()
}

func (a *Access) trustsAnyone(r *http.Request) bool { return a.probe(r) == nil }
func (a *Access) hasAccounts(r *http.Request) bool  { return connect.Code(a.probe(r)) == connect.BadPassword }
