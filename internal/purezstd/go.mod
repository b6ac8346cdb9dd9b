module github.com/DataDog/zstd

go 1.26.0

require github.com/klauspost/compress v1.20.5
