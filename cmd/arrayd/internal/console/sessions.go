package console

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// sessionLength is how long a sign-in lasts.
const sessionLength = 7 * 24 * time.Hour

// sessionStore remembers who has signed in.
//
// Every request logs in to the database anew, so a session must hold a password. It is a file that is named by
// one hash of the session's token and encrypted under another. Only the browser has the token. So the folder
// alone gives no password away, nor does the token alone, and removing the file ends the session.
type sessionStore struct{ folder string }

const sessionEnding = ".session"

func openSessionStore(folder string) (*sessionStore, error) {
	return &sessionStore{folder}, os.MkdirAll(folder, 0o700)
}

// lastingToken returns the console's own token, which it makes on the first call.
func (s *sessionStore) lastingToken() (string, error) {
	path := filepath.Join(s.folder, "token")
	kept, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(kept), err
	}
	token := rand.Text()
	return token, renameio.WriteFile(path, []byte(token), 0o600)
}

func (s *sessionStore) pathOf(token string) string {
	name := sha256.Sum256([]byte("name " + token))
	return filepath.Join(s.folder, hex.EncodeToString(name[:])+sessionEnding)
}

func cipherOf(token string) cipher.AEAD {
	key := sha256.Sum256([]byte("key " + token))
	block, _ := aes.NewCipher(key[:])              // it fails only for a key of another length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and this for a cipher other than AES
	return aead
}

// begin starts a session and returns its token.
func (s *sessionStore) begin(account credentials) (string, error) {
	s.removeExpired()
	plain, err := json.Marshal(account)
	if err != nil {
		return "", err
	}
	token := rand.Text()
	return token, os.WriteFile(s.pathOf(token), cipherOf(token).Seal(nil, nil, plain, nil), 0o600)
}

// find returns the account of a session, which has no user if there is no such session.
func (s *sessionStore) find(token string) (account credentials) {
	sealed, err := os.ReadFile(s.pathOf(token))
	if err != nil || isExpired(s.pathOf(token)) {
		return credentials{}
	}
	plain, err := cipherOf(token).Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(plain, &account) != nil {
		return credentials{}
	}
	return account
}

// end ends a session, if there is one.
func (s *sessionStore) end(token string) error { return os.RemoveAll(s.pathOf(token)) }

func isExpired(path string) bool {
	info, err := os.Stat(path)
	return err != nil || time.Since(info.ModTime()) > sessionLength
}

func (s *sessionStore) removeExpired() {
	entries, _ := os.ReadDir(s.folder) // what cannot be removed is still refused
	for _, entry := range entries {
		if path := filepath.Join(s.folder, entry.Name()); filepath.Ext(path) == sessionEnding && isExpired(path) {
			_ = os.Remove(path)
		}
	}
}
