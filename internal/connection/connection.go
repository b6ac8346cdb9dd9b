// Package connection carries what SQL can ask about a client's connection from the server, which
// knows it, to the engine, which answers. It travels in the statement's context, so that it is no
// part of the engine's public interface.
package connection

import "context"

// Info describes a connection at one moment.
type Info struct {
	// ProcessID is the number by which the client would cancel a statement.
	ProcessID int64
	// Settings is in the order of SHOW ALL.
	Settings []Setting
}

// Setting is a row of SHOW ALL.
type Setting struct{ Name, Value string }

type key struct{}

// With returns a context whose statements learn of their connection from describe. The engine calls
// describe only while it binds a statement, on the goroutine that runs the statement.
func With(ctx context.Context, describe func() Info) context.Context {
	return context.WithValue(ctx, key{}, describe)
}

// Of describes the connection of a context. A program that embeds the engine has none, and gets the zero Info.
func Of(ctx context.Context) Info {
	if describe, ok := ctx.Value(key{}).(func() Info); ok {
		return describe()
	}
	return Info{}
}
