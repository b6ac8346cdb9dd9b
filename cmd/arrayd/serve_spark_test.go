package main

import "testing"

func TestBadSparkFlags(t *testing.T) {
	d := newDesk(t)
	const server = "--spark=sc://127.0.0.1:15002"
	d.refuses(2, "expected sc://HOST:PORT", "serve", "--spark", "spark://127.0.0.1:7077")
	d.refuses(2, "need --spark", "serve", "--spark-binary", "/opt/arrayd")
	d.refuses(2, "absolute path", "serve", server, "--spark-binary", "arrayd")
	d.refuses(2, "--spark-task-memory is \"1MiB\"", "serve", server, "--spark-task-memory", "1MiB")
}
