package server

import (
	"io"
	"strings"
	"testing"
)

const regionCount = 1_000_000

// regions stores an array R of that many cells, shaped like a dataset's regions.
func regions(b *testing.B) *client {
	c := start(b, Options{}).connect()
	c.must(`store(build(<name:string>[chr=0:9], 'chr' + string(chr)), NAMES);
		create array R <left:int64, right:int64, name:string, score:double>[chr=0:9 labels NAMES; i=0:99999];
		store(project(apply(build(<n:int64>[chr=0:9; i=0:99999], i * 2311 + chr), left, n, right, n + 200 + n % 700,
			name, 'peak' + string(i), score, double(n % 100003) / 100), left, right, name, score), R)`)
	return c
}

func reportRows(b *testing.B) {
	b.ReportMetric(float64(b.N)*regionCount/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkRoundTrip(b *testing.B) {
	c := start(b, Options{}).connect()
	for name, text := range map[string]string{"empty": ";", "command": "show timezone", "afl": five} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check(b, c.PgConn().Exec(b.Context(), text).Close())
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	c := regions(b)
	for format, name := range []string{"text", "binary"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := c.PgConn().ExecParams(b.Context(), "scan(R)", nil, nil, nil, []int16{int16(format)}).Close()
				check(b, err)
			}
			reportRows(b)
		})
	}
}

func BenchmarkCopy(b *testing.B) {
	c := regions(b)
	for _, format := range []string{"text", "csv", "binary"} {
		options := " (format " + format + ")"
		b.Run("out/"+format, func(b *testing.B) {
			for b.Loop() {
				_, err := c.PgConn().CopyTo(b.Context(), io.Discard, "COPY R TO STDOUT"+options)
				check(b, err)
			}
			reportRows(b)
		})
		b.Run("in/"+format, func(b *testing.B) {
			data := c.copyOut("COPY R TO STDOUT" + options)
			for b.Loop() {
				_, err := c.PgConn().CopyFrom(b.Context(), strings.NewReader(data), "COPY R FROM STDIN"+options)
				check(b, err)
			}
			reportRows(b)
		})
	}
}
