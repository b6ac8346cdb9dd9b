package load

import (
	"fmt"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const oneRow = "chr1\t1\t2\n"

func TestFolder(t *testing.T) {
	inFolder(t,
		"d/b.v2.narrowPeak.gz", "", "d/b.v2.narrowPeak.meta", "\ufeffcell\tk562\r\n\r\nlab\t a b \r\nlab\t\"c\"\r\ntype dnase", "d/b.v2.narrowPeak.gz.tbi", "?",
		"d/a.bed", oneRow, "d/.hidden", "?", "d/sheet.csv", "file,x\n", "d/inner/c.bed", oneRow)
	got := mustSend(t, Options{Paths: []string{"d"}, Sheet: "d/sheet.csv"}, 0)
	checkLines(t, []string{fmt.Sprint(len(got.samples)), got.metadata(0), got.metadata(1)},
		"2", "sample=a|file=a.bed", "sample=b.v2|file=b.v2.narrowPeak.gz|cell=k562|lab=a b|lab=c|type=dnase")
	checkLines(t, got.warnings,
		"d/inner is not a file, and is passed over", "d/a.bed has no row in d/sheet.csv", "d/b.v2.narrowPeak.gz has no row in d/sheet.csv")
}

func TestBadMetaFile(t *testing.T) {
	inFolder(t, "a.bed", oneRow, "a.bed.meta", "cell\tk562\ncell line is k562\n")
	_, err := send(t, Options{Paths: []string{"a.bed"}}, 0)
	checkError(t, err, "a.bed.meta:2: no tab")
}

func TestSheets(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("file\tcell\r\na.bed\tK562, é\r\n")
	for name, text := range map[string]string{
		"tabs":       "file\tcell\na.bed\tK562, é\n",
		"commas":     "\ufeffFile , cell\r\n\r\n a.bed , \"K562, é\"\r\n,\r\n",
		"semicolons": "sep=;\nSAMPLE;cell;\na;K562, é;\n",
		"titles":     "Samples of March,,\nSample\n\nfile,cell,empty\rC:\\data\\a.bed,\"K562, é\"\r",
		"UTF-16":     utf16,
		"index":      ",sample,cell\n0,a,\"K562, é\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "a.bed", oneRow, "sheet", text)
			got := mustSend(t, Options{Paths: []string{"a.bed"}, Sheet: "sheet"}, 0)
			checkLines(t, append(got.warnings, got.metadata(0)), "sample=a|file=a.bed|cell=K562, é")
		})
	}
}

func TestSheetWithoutKey(t *testing.T) {
	inFolder(t, "a.bed", oneRow, "sheet", "name,cell\na,K562\n")
	_, err := send(t, Options{Paths: []string{"a.bed"}, Sheet: "sheet"}, 0)
	checkError(t, err, "a column named file, sample, barcode or File accession")
}

func TestENCODESheet(t *testing.T) {
	inFolder(t, "ENCFF1.bed.gz", "chr1\t1\t2\t.\t0\t.\t5\t6\t7\n",
		"metadata.tsv", "File accession\tFile format\tLab\tAudit\nENCFF1\tbed broadPeak\tthe \"big\" lab\t\nENCFF2\tbam\tx\t\n")
	got := mustSend(t, Options{Paths: []string{"."}, Sheet: "metadata.tsv"}, 0)
	checkLines(t, append(got.warnings, got.metadata(0), got.features(0)),
		`metadata.tsv:3: sample "ENCFF2" matches no sample`,
		`sample=ENCFF1|file=ENCFF1.bed.gz|File accession=ENCFF1|File format=bed broadPeak|Lab=the "big" lab`, bedFeatures+statistics)
}

func TestSheetTellsFoldersApart(t *testing.T) {
	inFolder(t, "r1/p.bed", oneRow, "r2/p.bed", oneRow, "sheet", "file,rep\nr2/p.bed,2\n./r1/p.bed,1\nr3/p.bed,3\np.bed,any\n")
	got := mustSend(t, Options{Paths: []string{"r1", "r2"}, Sheet: "sheet"}, 0)
	checkLines(t, append(got.warnings, got.metadata(0), got.metadata(1)),
		`sheet:4: file "p.bed" matches no sample`, "sample=p|file=p.bed|rep=1|rep=any", "sample=p|file=p.bed|rep=2|rep=any")
}

func TestDiffBindSheet(t *testing.T) {
	inFolder(t, "r1/p.bed", oneRow, "r2/p.bed", oneRow, "sheet", "Peaks,March\nSampleID,Factor,Peaks\nB,ER,peaks/r2/p.bed\nA,ER,r1\\p.bed\n")
	got := mustSend(t, Options{Paths: []string{"r1", "r2"}, Sheet: "sheet"}, 0)
	checkLines(t, append(got.warnings, got.metadata(0), got.metadata(1)),
		`sample=p|file=p.bed|SampleID=A|Factor=ER|Peaks=r1\p.bed`, "sample=p|file=p.bed|SampleID=B|Factor=ER|Peaks=peaks/r2/p.bed")
}

func TestOtherRowsOfASheetTakeOneLine(t *testing.T) {
	inFolder(t, "b.bed", oneRow, "sheet", "sample,cell\na,x\nb,y\nc,z\nd,z\n")
	checkLines(t, mustSend(t, Options{Paths: []string{"b.bed"}, Sheet: "sheet"}, 0).warnings,
		`sheet:2: sample "a" matches no sample; in all, 3 rows match none and are passed over`)
}

func TestNumbersWithCommas(t *testing.T) {
	for value, want := range map[string]int{
		"1,5": 1, "-0,25": 1, "1.234,5": 1, "1,234.5": 1, "1,000,000": 1, "1,5E-03": 1, "1.5": 0, "1, 2": 0, "1,2,3": 0, "K562,HeLa": 0,
	} {
		inFolder(t, "a.bed", oneRow, "b.bed", oneRow, "c.bed", oneRow, "c.bed.meta", "dose\t"+value, "sheet", "sample;dose\na;"+value+"\nb;"+value)
		for _, options := range []Options{{Paths: []string{"a.bed", "b.bed"}, Sheet: "sheet"}, {Sheet: "sheet"}, {Paths: []string{"c.bed"}}} {
			if got := mustSend(t, options, 0).warnings; len(got) != want {
				t.Errorf("%s in %v drew %q", value, options.Paths, got)
			}
		}
	}
}

func TestSheetAlone(t *testing.T) {
	inFolder(t, "sheet", "sample,file,cell\nA,a.bed,K562\n")
	checkLines(t, []string{fmt.Sprint(mustSend(t, Options{Sheet: "sheet"}, 0).annotations)},
		"[{sheet:2 [{file a.bed} {sample A}] [{sample A} {file a.bed} {cell K562}]}]")
}

func TestMoreFilesThanMayBeOpen(t *testing.T) {
	const files, mayBeOpen = 300, 64
	var contents []string
	for i := range files {
		contents = append(contents, fmt.Sprintf("%03d.bed", i), fmt.Sprintf("chr1\t0\t%d\n", i))
	}
	inFolder(t, contents...)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: mayBeOpen, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) })
	got := mustSend(t, Options{Paths: []string{"."}}, 0)
	for i := range files {
		checkLines(t, got.lines(i), fmt.Sprintf("chr1 0 %d . null null", i))
	}
}
