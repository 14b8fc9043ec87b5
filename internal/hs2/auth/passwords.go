package auth

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"hq/internal/conf"
)

// readPrivate reads a file, unless another user could read or change it.
func readPrivate(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s must belong to this user, and be closed to all others (chmod 600)", path)
	}
	text, err := io.ReadAll(file)
	return string(text), err
}

// writePrivate writes a private draft, and has publish give it its name in one step.
func writePrivate(path, text string, publish func(draft, path string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // it is gone if it was renamed
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}

// minGeneratedBytes keeps out a short password put in the file by hand: guesses at it are not limited.
const minGeneratedBytes = 20

// LocalPassword returns the password that a server with these settings has generated.
func LocalPassword(settings *conf.Settings) (string, error) {
	path, err := conf.ServerPasswordFile(settings)
	if err != nil {
		return "", err
	}
	text, err := readPrivate(path)
	if text = strings.TrimSpace(text); err == nil && len(text) < minGeneratedBytes {
		return "", fmt.Errorf("the password in %s has fewer than %d characters; remove the file to have a new one made", path, minGeneratedBytes)
	}
	return text, err
}

func (g *Guard) useGenerated(settings *conf.Settings) error {
	path, err := conf.ServerPasswordFile(settings)
	if err != nil {
		return err
	}
	secret, err := LocalPassword(settings)
	if errors.Is(err, fs.ErrNotExist) {
		// A link does not replace the file of a server that started at the same time.
		if err = writePrivate(path, rand.Text()+"\n", os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			secret, err = LocalPassword(settings)
		}
	}
	g.description = "log in under any name, with the password in " + path
	g.check = func(_ context.Context, _, user, password string) (string, error) {
		if subtle.ConstantTimeCompare([]byte(password), []byte(secret)) == 0 {
			return "", errLogin
		}
		return user, nil
	}
	return err
}

// A hash is a password as the file of users keeps it, in a line name:pbkdf2-sha256:rounds:salt:hex.
type hash struct {
	rounds    int
	salt, sum string
}

const (
	hashScheme = "pbkdf2-sha256"
	hashRounds = 600_000
	maxRounds  = 100 * hashRounds
)

func (h hash) of(password string) (string, error) {
	sum, err := pbkdf2.Key(sha256.New, password, []byte(h.salt), h.rounds, sha256.Size)
	return hex.EncodeToString(sum), err
}

func usersFile(settings *conf.Settings) (string, error) {
	return conf.StatePath(conf.UsersFile, settings, "server.users")
}

func readUsers(path string) (map[string]hash, error) {
	text, err := readPrivate(path)
	if err != nil {
		return nil, err
	}
	users, err := parseUsers(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return users, nil
}

func parseUsers(text string) (map[string]hash, error) {
	users := map[string]hash{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		fields := strings.Split(line, ":")
		if len(fields) != 5 || fields[1] != hashScheme || checkName(fields[0], true) != nil {
			return nil, fmt.Errorf("line %d is not name:%s:rounds:salt:hash", i+1, hashScheme)
		}
		rounds, err := strconv.Atoi(fields[2])
		if err != nil || rounds < 1 || rounds > maxRounds {
			return nil, fmt.Errorf("line %d has no number of rounds from 1 to %d", i+1, maxRounds)
		}
		users[fields[0]] = hash{rounds, fields[3], fields[4]}
	}
	return users, nil
}

// AddUser adds a user to the file of the mode FILE, or changes the user's password.
func AddUser(settings *conf.Settings, name, password string) error {
	if err := checkName(name, true); err != nil {
		return err
	}
	if password == "" || len(password) > maxPasswordBytes || strings.ContainsRune(password, 0) {
		return fmt.Errorf("a password has 1 to %d bytes, and no NUL", maxPasswordBytes)
	}
	path, err := usersFile(settings)
	if err != nil {
		return err
	}
	h := hash{rounds: hashRounds, salt: rand.Text()}
	if h.sum, err = h.of(password); err != nil {
		return err
	}
	users, err := readUsers(path)
	if errors.Is(err, fs.ErrNotExist) {
		users = map[string]hash{}
	} else if err != nil {
		return err
	}
	users[name] = h
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(users)) {
		h := users[name]
		fmt.Fprintf(&text, "%s:%s:%d:%s:%s\n", name, hashScheme, h.rounds, h.salt, h.sum)
	}
	return writePrivate(path, text.String(), os.Rename)
}

// useFile reads the file again for each login, so that a change needs no restart.
func (g *Guard) useFile(settings *conf.Settings) error {
	path, err := usersFile(settings)
	if err != nil {
		return err
	}
	if _, err := readUsers(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file of users %s; make it with hq serve --add-user NAME", path)
	} else if err != nil {
		return err
	}
	g.description = "log in as one of the users in " + path
	g.check = newThrottle(func(_ context.Context, user, password string) (string, error) {
		users, err := readUsers(path)
		if err != nil {
			return "", errors.New("the server cannot read its file of users")
		}
		h, known := users[user]
		if !known {
			h = hash{rounds: hashRounds} // an unknown name takes as long to refuse
		}
		if sum, err := h.of(password); err != nil || subtle.ConstantTimeCompare([]byte(sum), []byte(h.sum)) == 0 {
			return "", errLogin
		}
		return user, nil
	}).check
	return nil
}
