package server

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"

	"arrayd/afl"
	"arrayd/array"
)

// SHOW STATUS gives one row, with the session's role and what the server uses.
func (s *pgSession) parseShowStatus(*command) *statement {
	columns := textColumns("version", "role")
	for _, name := range []string{"uptime_seconds", "connections", "max_connections", "memory_bytes", "memory_limit_bytes", "disk_bytes", "disk_free_bytes"} {
		columns = append(columns, afl.Column{Name: name, Type: array.Int64})
	}
	return listing("SHOW", columns, func(context.Context) ([][]any, error) {
		server := s.server
		used, free, err := server.store.DiskUsage()
		return [][]any{{
			server.options.Version, string(s.session.Role()), int64(time.Since(server.started).Seconds()),
			int64(server.connections.count()), int64(server.options.MaxConnections),
			memoryInUse(), debug.SetMemoryLimit(-1), used, free,
		}}, err
	})
}

// memoryInUse is the figure that Go's collector holds to the process's limit.
func memoryInUse() int64 {
	samples := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
