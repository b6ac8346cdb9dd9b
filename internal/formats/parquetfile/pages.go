package parquetfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var errNoMorePages = errors.New("no more pages")

// pageBuffers is the memory in which a page is read. Columns share them, since a table may have thousands.
type pageBuffers struct {
	reader  bufio.Reader
	stored  bytes.Buffer
	plain   []byte
	levels  []byte
	indexes []int32
	singles []float32
	bytes   []byte
	offsets []uint32
}

var sparePageBuffers = sync.Pool{New: func() any { return new(pageBuffers) }}

// page is a page of a column, with its checksum verified and its compression undone.
type page struct {
	isDictionary bool
	// count includes the nulls.
	count    int
	encoding format.Encoding
	// levels says which values are null, and data has the others.
	levels, data []byte
}

// pages is the pages of a column chunk that have not been read.
type pages struct {
	codec      format.CompressionCodec
	offset     int64
	bytesLeft  int64
	isOptional bool
}

func newPages(chunk *format.ColumnMetaData, isOptional bool) pages {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 && (chunk.DictionaryPageOffset < start || start == 0) {
		start = chunk.DictionaryPageOffset
	}
	return pages{codec: chunk.Codec, offset: start, bytesLeft: chunk.TotalCompressedSize, isOptional: isOptional}
}

// next returns a page in the buffers' memory, which may have no values, or errNoMorePages.
func (p *pages) next(file io.ReaderAt, buffers *pageBuffers) (page, error) {
	section, stored := io.NewSectionReader(file, p.offset, p.bytesLeft), &buffers.reader
	stored.Reset(section)
	if _, err := stored.Peek(1); errors.Is(err, io.EOF) {
		return page{}, errNoMorePages
	}
	var header format.PageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(stored)).Decode(&header); err != nil {
		return page{}, damaged("a page's header cannot be read: %w", err)
	}
	// The buffer grows only as bytes come, whatever size the header claims.
	buffers.stored.Reset()
	if _, err := io.CopyN(&buffers.stored, stored, int64(header.CompressedPageSize)); err != nil {
		return page{}, damaged("a page is cut short: %w", err)
	}
	fetched, _ := section.Seek(0, io.SeekCurrent)
	size := fetched - int64(stored.Buffered())
	p.offset, p.bytesLeft = p.offset+size, p.bytesLeft-size
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(buffers.stored.Bytes()) {
		return page{}, damaged("a page does not match its checksum")
	}
	return p.unpack(&header, buffers)
}

func (p *pages) unpack(header *format.PageHeader, buffers *pageBuffers) (unpacked page, err error) {
	stored, size, codec := buffers.stored.Bytes(), int(header.UncompressedPageSize), p.codec
	switch header.Type {
	case format.DictionaryPage:
		unpacked = page{isDictionary: true, count: int(header.DictionaryPageHeader.V.NumValues), encoding: format.Plain}
	case format.DataPage:
		unpacked = page{count: int(header.DataPageHeader.V.NumValues), encoding: header.DataPageHeader.V.Encoding}
	case format.DataPageV2: // it starts with its levels, which are never compressed
		v2 := &header.DataPageHeaderV2.V
		skipped, levelsEnd := int(v2.RepetitionLevelsByteLength), int(v2.RepetitionLevelsByteLength)+int(v2.DefinitionLevelsByteLength)
		if skipped < 0 || levelsEnd < skipped || levelsEnd > min(len(stored), size) {
			return page{}, damaged("a page is shorter than its levels")
		}
		unpacked = page{count: int(v2.NumValues), encoding: v2.Encoding, levels: stored[skipped:levelsEnd]}
		stored, size = stored[levelsEnd:], size-levelsEnd
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	if unpacked.count < 0 || size < 0 {
		return page{}, damaged("a page has a negative size")
	}
	if unpacked.count == 0 {
		return unpacked, nil
	}
	if unpacked.data, err = decompress(codec, &buffers.plain, stored, size); err != nil {
		return page{}, err
	}
	if header.Type == format.DataPage && p.isOptional {
		unpacked.levels, unpacked.data, err = cutLevels(unpacked.data, header.DataPageHeader.V.DefinitionLevelEncoding)
	}
	return unpacked, err
}

// cutLevels takes the levels, which follow their length, from the start of a page of version 1.
func cutLevels(data []byte, encoding format.Encoding) (levels, rest []byte, err error) {
	if encoding != format.RLE {
		return nil, nil, errors.New("the nulls are marked in an encoding that Parquet has given up: write the file again with a newer program")
	}
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, damaged("a page is shorter than its levels")
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
