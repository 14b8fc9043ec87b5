package hdfsclient

import "context"

type privateKey struct{}

// Private returns a context under which MkdirAll makes directories that only their owner can enter.
func Private(ctx context.Context) context.Context { return context.WithValue(ctx, privateKey{}, true) }

func isPrivate(ctx context.Context) bool { return ctx.Value(privateKey{}) != nil }
