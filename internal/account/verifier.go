package account

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"

	"github.com/xdg-go/scram"

	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// Mechanism is the SASL name of the way in which passwords are proved.
const Mechanism = "SCRAM-SHA-256"

const (
	// iterations is PostgreSQL's number, and the least accepted.
	iterations = 4096
	saltSize   = 16
)

var verifierPattern = lazyregexp.New(`^` + Mechanism + `\$(\d{4,7}):([^$:]{12,200})\$([^$:]+):([^$:]+)$`)

// NewVerifier returns what the server keeps in place of a password, in PostgreSQL's form:
// SCRAM-SHA-256$iterations:salt$StoredKey:ServerKey.
func NewVerifier(password string) (string, error) {
	if password == "" {
		return "", errors.New("the password is empty")
	}
	client, err := scram.SHA256.NewClientUnprepped("", PreparePassword(password), "")
	if err != nil {
		return "", err
	}
	salt := make([]byte, saltSize)
	rand.Read(salt)
	keys, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(salt), Iters: iterations})
	if err != nil {
		return "", err
	}
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s$%d:%s$%s:%s", Mechanism, iterations, encode(salt), encode(keys.StoredKey), encode(keys.ServerKey)), nil
}

// parseVerifier never repeats its input in an error, since that may be a password.
func parseVerifier(verifier string) (scram.StoredCredentials, error) {
	if parts := verifierPattern().FindStringSubmatch(verifier); parts != nil {
		decode := base64.StdEncoding.DecodeString
		count, countErr := strconv.Atoi(parts[1])
		salt, saltErr := decode(parts[2])
		storedKey, storedErr := decode(parts[3])
		serverKey, serverErr := decode(parts[4])
		if errors.Join(countErr, saltErr, storedErr, serverErr) == nil &&
			count >= iterations && len(storedKey) == sha256.Size && len(serverKey) == sha256.Size {
			factors := scram.KeyFactors{Salt: string(salt), Iters: count}
			return scram.StoredCredentials{KeyFactors: factors, StoredKey: storedKey, ServerKey: serverKey}, nil
		}
	}
	return scram.StoredCredentials{}, sqlerr.New(sqlerr.BadArgument,
		"PASSWORD takes a %s verifier of at least %d iterations, not the password itself", Mechanism, iterations).
		WithHint(`Use "arrayd user add" or "arrayd user passwd", which keep the password off the network.`)
}
