package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"sync"
	"time"
)

// The limits on guessing, which hold for each window of time.
const (
	window            = time.Minute
	failuresOfUser    = 10 // from one address
	failuresOfAddress = 100
	checksAtOnce      = 4
)

var errThrottled = errors.New("too many failed logins; try again in a minute")

// A throttle stands before a slow check of passwords that people chose. It limits failures, and
// remembers successes for the rest of the window, since an HTTP client logs in with every request.
type throttle struct {
	slow  func(ctx context.Context, user, password string) (string, error)
	now   func() time.Time
	turns chan struct{}

	mu       sync.Mutex
	began    time.Time
	salt     string
	failures map[[2]string]int // by address and user, and by address alone
	proven   map[[sha256.Size]byte]string
}

func newThrottle(slow func(ctx context.Context, user, password string) (string, error)) *throttle {
	return &throttle{slow: slow, now: time.Now, turns: make(chan struct{}, checksAtOnce), salt: rand.Text()}
}

// check is a checker. It counts within its turn, so that guesses sent at once are limited too.
func (t *throttle) check(ctx context.Context, from, user, password string) (string, error) {
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
	case <-ctx.Done():
		return "", errors.New("too many logins are waiting; try again")
	}
	guesser, address := [2]string{from, strings.ToLower(user)}, [2]string{from}
	proof := sha256.Sum256([]byte(t.salt + user + "\x00" + password))
	if name, err := t.recall(guesser, address, proof); name != "" || err != nil {
		return name, err
	}
	name, err := t.slow(ctx, user, password)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.proven[proof] = name
	} else if errors.Is(err, errLogin) {
		t.failures[guesser]++
		t.failures[address]++
	}
	return name, err
}

func (t *throttle) recall(guesser, address [2]string, proof [sha256.Size]byte) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := t.now(); now.Sub(t.began) >= window {
		t.began, t.failures, t.proven = now, map[[2]string]int{}, map[[sha256.Size]byte]string{}
	}
	if t.failures[guesser] >= failuresOfUser || t.failures[address] >= failuresOfAddress {
		return "", errThrottled
	}
	return t.proven[proof], nil
}
