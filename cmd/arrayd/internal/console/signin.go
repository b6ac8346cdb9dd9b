package console

import (
	"net/http"
	"time"

	"arrayd/internal/account"
)

func init() { register("GET /api/session", reading, describeSession) }

// maxCredentialBytes bounds what is read from a client that has proved nothing yet.
const maxCredentialBytes = 10_000

// signIn checks credentials, and replies with the token for later requests.
func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	token, err := c.tokenFor(w, r)
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, credentials{Token: token})
}

func (c *console) tokenFor(w http.ResponseWriter, r *http.Request) (string, error) {
	if err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(c.HeaderTimeout)); err != nil {
		return "", err
	}
	var given credentials
	if err := decodeJSON(w, r, maxCredentialBytes, &given); err != nil {
		return "", err
	}
	given.Token = c.Access.redeem(given.Token)
	// The page offers any token that it finds in its address. Were a sign-in's token accepted here, a link could
	// make somebody work in the account of whoever sent it.
	if !isSecret(given.Token, c.Access.token) {
		given.Token = ""
	}
	conn, err := c.Access.admit(r, given, reading, func(string) {})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if given.Token != "" {
		return given.Token, nil
	}
	return c.Access.sessions.begin(given)
}

func (c *console) signOut(w http.ResponseWriter, r *http.Request) {
	if sessions := c.Access.sessions; sessions != nil {
		if err := sessions.end(credentialsOf(r).Token); err != nil {
			writeError(w, err)
			return
		}
	}
	w.WriteHeader(http.StatusNoContent)
}

func describeSession(r *request) (any, error) {
	role, err := r.role()
	return struct {
		User string       `json:"user"`
		Role account.Role `json:"role"`
		// Account is false for the holder of the console's token, who cannot sign out.
		Account bool `json:"account"`
	}{r.conn.Dialer().User(), role, !isSecret(credentialsOf(r.Request).Token, r.console.Access.token)}, err
}

func (r *request) role() (account.Role, error) {
	status, err := r.conn.Records(r.Context(), "SHOW STATUS")
	if err != nil {
		return "", err
	}
	return account.Role(status[0]["role"]), nil
}
