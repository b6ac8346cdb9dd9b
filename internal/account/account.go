// Package account keeps the users of a database, their roles and their password verifiers.
//
// All accounts lie in one record of the store, so a change is atomic and a backup has them.
// Unless there are none, at least one is an admin.
package account

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/xdg-go/scram"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Role says what an account may do.
type Role string

// The roles. Each may do all that the one before may.
const (
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

// Account is one user.
type Account struct {
	Name string `json:"name"`
	// ID tells an account from an earlier one of the same name.
	ID       string `json:"id"`
	Role     Role   `json:"role"`
	Verifier string `json:"verifier"`
}

// Roster is the accounts at one moment. It never changes.
type Roster struct {
	// Secret makes up the salts of users who do not exist.
	Secret   string             `json:"secret"`
	Accounts map[string]Account `json:"accounts"`

	record []byte
}

// Sorted returns the accounts by name.
func (r *Roster) Sorted() []Account {
	return slices.SortedFunc(maps.Values(r.Accounts), func(a, b Account) int { return strings.Compare(a.Name, b.Name) })
}

// Challenge starts the proof of a user's password. For an unknown user it looks the same
// from outside, and cannot succeed.
func (r *Roster) Challenge(name string) (*scram.ServerConversation, error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) {
		if account, ok := r.Accounts[name]; ok {
			return parseVerifier(account.Verifier)
		}
		mac := hmac.New(sha256.New, []byte(r.Secret))
		mac.Write([]byte(name))
		noKey := make([]byte, sha256.Size)
		factors := scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltSize]), Iters: iterations}
		return scram.StoredCredentials{KeyFactors: factors, StoredKey: noKey, ServerKey: noKey}, nil
	})
	if err != nil {
		return nil, err
	}
	return server.NewConversation(), nil
}

// recordKey names the record and its lock. No array can have this name.
const recordKey = "\x00accounts"

// Book reads and changes a database's accounts. Its methods may be called concurrently.
type Book struct {
	db     *store.DB
	latest atomic.Pointer[Roster]
}

// NewBook returns the accounts of db.
func NewBook(db *store.DB) *Book { return &Book{db: db} }

// OnFollowedChange has changed called whenever a follower gets a change of the accounts from the primary. It must be brief.
func (b *Book) OnFollowedChange(changed func()) {
	b.db.OnFollow(func(commit store.Followed) {
		if slices.Contains(commit.Records, recordKey) {
			changed()
		}
	})
}

// Roster returns the accounts as last committed. It is cheap enough to call for each statement.
func (b *Book) Roster() (*Roster, error) {
	snapshot := b.db.Snapshot()
	defer snapshot.Release()
	record, exists := snapshot.Record(recordKey)
	if known := b.latest.Load(); known != nil && exists == (known.record != nil) && bytes.Equal(known.record, record) {
		return known, nil
	}
	roster, err := decode(record, exists)
	if err == nil {
		b.latest.Store(roster)
	}
	return roster, err
}

func decode(record []byte, exists bool) (*Roster, error) {
	if !exists {
		return &Roster{Secret: rand.Text(), Accounts: map[string]Account{}}, nil
	}
	roster := &Roster{record: record}
	if err := json.Unmarshal(record, roster); err != nil || roster.Accounts == nil {
		return nil, sqlerr.New(sqlerr.Corrupt, "the record of accounts is damaged")
	}
	return roster, nil
}

// Permit decides whether a change may go ahead, given the accounts just before it.
type Permit func(*Roster) error

func (b *Book) update(ctx context.Context, permit Permit, change func(accounts map[string]Account) error) error {
	return b.db.Update(ctx, []string{recordKey}, func(txn *store.Txn) error {
		roster, err := decode(txn.Snapshot().Record(recordKey))
		if err != nil {
			return err
		}
		if err := permit(roster); err != nil {
			return err
		}
		if err := change(roster.Accounts); err != nil {
			return err
		}
		record, err := json.Marshal(roster)
		if err == nil {
			txn.SetRecord(recordKey, record)
		}
		return err
	})
}

// Create adds an account. The first must be an admin.
func (b *Book) Create(ctx context.Context, permit Permit, name string, role Role, verifier string) (Account, error) {
	const longestName, duplicateObject = 63, "42710"
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return Account{}, sqlerr.New(sqlerr.BadArgument, "a user's name has 1 to %d bytes and no control characters", longestName)
	}
	if role != Read && role != Write && role != Admin {
		return Account{}, sqlerr.New(sqlerr.BadArgument, "there is no role %q; the roles are read, write and admin", role)
	}
	if _, err := parseVerifier(verifier); err != nil {
		return Account{}, err
	}
	created := Account{Name: name, ID: rand.Text(), Role: role, Verifier: verifier}
	return created, b.update(ctx, permit, func(accounts map[string]Account) error {
		if _, exists := accounts[name]; exists {
			return sqlerr.New(duplicateObject, "user %q already exists", name)
		}
		if len(accounts) == 0 && role != Admin {
			return sqlerr.New(sqlerr.BadArgument, "the first account must have the role admin, or nobody could add another")
		}
		accounts[name] = created
		return nil
	})
}

// SetPassword replaces an account's verifier.
func (b *Book) SetPassword(ctx context.Context, permit Permit, name, verifier string) error {
	if _, err := parseVerifier(verifier); err != nil {
		return err
	}
	return b.update(ctx, permit, func(accounts map[string]Account) error {
		account, ok := accounts[name]
		if !ok {
			return noSuchUser(name)
		}
		account.Verifier = verifier
		accounts[name] = account
		return nil
	})
}

// Drop removes an account. The last admin goes last.
func (b *Book) Drop(ctx context.Context, permit Permit, name string) error {
	return b.update(ctx, permit, func(accounts map[string]Account) error {
		if _, ok := accounts[name]; !ok {
			return noSuchUser(name)
		}
		delete(accounts, name)
		isAdmin := func(a Account) bool { return a.Role == Admin }
		if len(accounts) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(accounts)), isAdmin) {
			return sqlerr.New(sqlerr.ObjectIsRequired, "user %q is the last admin, and other accounts remain", name)
		}
		return nil
	})
}

func noSuchUser(name string) error {
	return sqlerr.New(sqlerr.NoSuchObject, "there is no user %q", name)
}
