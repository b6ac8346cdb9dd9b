package textfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// A signature tells a kind of file that is not text by its first bytes.
type signature struct {
	// magic stands at offset, and within, if there is one, somewhere among the first bytes.
	offset        int
	magic, within string
	kind, remedy  string
}

const (
	saveAsText    = "save the sheet as CSV UTF-8 or as Unicode Text, and load that"
	unpack        = "unpack it, and load the files in it"
	recompress    = "decompress it first; gzip, bgzip and zstd are read as they are"
	saveVariable  = "save one variable with numpy.save, or as a table in Parquet or CSV, and load that"
	loadInPython  = "load it with the Python package: python -m arrayd load NAME FILE"
	saveFromR     = "write the table from R with write.csv, and load that"
	saveAsParquet = "save the table as Parquet or CSV, and load that"
	pipeAsBAM     = "pipe it in as BAM: samtools view -u -T GENOME.fa FILE.cram | arrayd load NAME -"
	loadAsItIs    = "load it as a file of regions, and undo any gzip or zstd around it first"
	zipMagic      = "PK\x03\x04"
)

// signatures are tried in order, on the bytes that are left once gzip or zstd is undone. Each
// magic is long enough that no text starts so: PAR1 alone is also a region of chromosome X.
var signatures = []signature{
	{magic: zipMagic, within: "[Content_Types].xml", kind: "an Excel workbook or another Office file", remedy: saveAsText},
	{magic: zipMagic, within: "xl/", kind: "an Excel workbook", remedy: saveAsText},
	{magic: zipMagic, within: "docProps/", kind: "an Excel workbook or another Office file", remedy: saveAsText},
	{magic: zipMagic, within: "opendocument.spreadsheet", kind: "an OpenDocument workbook", remedy: saveAsText},
	{magic: zipMagic, within: ".npy", kind: "a NumPy .npz archive", remedy: "unzip it, and load each .npy file in it"},
	{magic: zipMagic, kind: "a zip archive", remedy: unpack},
	{magic: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", kind: "an Excel 97-2003 workbook or another Office file", remedy: saveAsText},
	{offset: 257, magic: "ustar\x00", kind: "a tar archive", remedy: unpack},
	{offset: 257, magic: "ustar  \x00", kind: "a tar archive", remedy: unpack},
	{magic: "7z\xbc\xaf\x27\x1c", kind: "a 7-Zip archive", remedy: unpack},
	{magic: "Rar!\x1a\x07", kind: "a RAR archive", remedy: unpack},
	{magic: "BZh", within: "1AY&SY", kind: "compressed with bzip2", remedy: recompress},
	{magic: "\xfd7zXZ\x00", kind: "compressed with xz", remedy: recompress},
	{magic: "\x04\x22\x4d\x18", kind: "compressed with LZ4", remedy: recompress},
	{magic: "\x1f\x8b", kind: "compressed twice", remedy: "decompress it once with gunzip"},
	{magic: "CDF\x01", kind: "NetCDF", remedy: loadInPython},
	{magic: "CDF\x02", kind: "NetCDF", remedy: loadInPython},
	{magic: "CDF\x05", kind: "NetCDF", remedy: loadInPython},
	{magic: "\x89HDF\r\n\x1a\n", kind: "HDF5 (as NetCDF-4, .h5ad, .loom and .cool files are)", remedy: "if it is NetCDF, " + loadInPython + "; otherwise " + saveVariable},
	{magic: "\x0e\x03\x13\x01", kind: "HDF4", remedy: saveVariable},
	{magic: "GRIB", within: "\x00", kind: "GRIB", remedy: saveVariable},
	{magic: "MATLAB ", within: "MAT-file", kind: "a MATLAB file", remedy: saveVariable},
	{magic: "II*\x00", kind: "a TIFF image", remedy: saveVariable},
	{magic: "MM\x00*", kind: "a TIFF image", remedy: saveVariable},
	{magic: "\x93NUMPY", kind: "a NumPy array", remedy: "load it alone, uncompressed, with --format npy"},
	{magic: "PAR1\x15", kind: "Parquet", remedy: "regions and tables are read from an uncompressed file whose name ends in .parquet, and a sample sheet must be CSV"},
	{magic: "ARROW1\x00", kind: "an Arrow or Feather file", remedy: saveAsParquet},
	{magic: "SQLite format 3\x00", kind: "an SQLite database", remedy: saveAsParquet},
	{magic: "\x80\x04\x95", kind: "a Python pickle", remedy: saveAsParquet},
	{magic: "\x80\x05\x95", kind: "a Python pickle", remedy: saveAsParquet},
	{magic: "X\n\x00\x00\x00", kind: "an RDS file of R", remedy: saveFromR},
	{magic: "RDX", within: "\nX\n\x00", kind: "an RData file of R", remedy: saveFromR},
	{magic: "BAM\x01", kind: "BAM", remedy: loadAsItIs},
	{magic: "CRAM\x02", kind: "CRAM", remedy: pipeAsBAM},
	{magic: "CRAM\x03", kind: "CRAM", remedy: pipeAsBAM},
	{magic: "BAI\x01", kind: "the index of a BAM file", remedy: "leave it out"},
	{magic: "BCF\x02", kind: "BCF", remedy: "turn it into VCF with bcftools view, and load that"},
	{magic: "\x26\xfc\x8f\x88", kind: "bigWig", remedy: loadAsItIs},
	{magic: "\xeb\xf2\x89\x87", kind: "bigBed", remedy: loadAsItIs},
	{magic: "\x43\x27\x41\x1a", kind: "a 2bit genome", remedy: "write its chromosomes' sizes with twoBitInfo, and load those"},
	{magic: "HIC\x00", kind: "a .hic contact map", remedy: "write its contacts as BEDPE, and load that"},
	{magic: "%PDF-", kind: "a PDF document", remedy: "load the table that it was made from"},
}

// checkSignature returns an error that names a file's format and says what to do with the
// file, if its first bytes are those of a format that is known not to be text.
func checkSignature(start []byte) error {
	for _, s := range signatures {
		if len(start) > s.offset && bytes.HasPrefix(start[s.offset:], []byte(s.magic)) && bytes.Contains(start, []byte(s.within)) {
			return fmt.Errorf("the file is %s, not text; %s", s.kind, s.remedy)
		}
	}
	return nil
}

// CheckFolder is [checkSignature] for a folder that is one store, not a set of files to load.
func CheckFolder(folder string) error {
	for _, name := range []string{".zarray", ".zgroup", "zarr.json"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return fmt.Errorf("the folder is a Zarr store; %s", loadInPython)
		}
	}
	return nil
}
