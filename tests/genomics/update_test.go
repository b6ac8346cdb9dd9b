package genomics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUpdateKeepsSids(t *testing.T) {
	s := loadFour(t)
	s.notices(t, "create continuous view V as aggregate(apply(DS_RD, last, right), count(*), max(last) as right_max, sid)")
	// The files come in another order than their sids, with a new sample among them and a new chromosome.
	s.load(t, "--update", "DS", writeFile(t, "c.bed", "chr9\t30\t40\nchr1\t31\t40\n"), writeFile(t, "e.bed", "chr1\t5\t10\n"), writeFile(t, "a.bed", ""))
	s.expect(t, "scan(DS_RD)", "sid chr left", fields("2 chr1 2\n3 chr1 31\n3 chr9 30\n4 HLA-A*01:01 4\n5 chr1 5"))
	s.expect(t, "scan(V)", "sid count right_max", fields("2 1 10\n3 2 40\n4 1 10\n5 1 10"))
	s.expect(t, "aggregate(DS_RD, count(*), sid, empty:true)", "sid count", fields("1 0\n2 1\n3 2\n4 1\n5 1"))

	s.loadText(t, "--update DS", "b.bed", "chr1\t20\t30\n", "b.bed.meta", "cell\tK562\n")
	s.load(t, "--update", "--meta", writeFile(t, "sheet.csv", "sample,cell,age\na,hela,\nd,gm12878,3\n"), "DS")
	for _, name := range []string{"first", "second"} {
		s.load(t, "--update", "--meta", writeFile(t, "sheet.csv", "file,sample\nc.bed,"+name+"\n"), "DS")
	}
	s.expect(t, "sample_table(DS)", "sid sample cell age", fields("1 a hela 9\n2 b K562 10\n3 c,second hepg2 unknown\n4 d gm12878 3\n5 e NULL NULL"))
}

func TestUpdateRefusesWhatIsAmbiguous(t *testing.T) {
	s := loadFour(t)
	s.loadText(t, "--append DS", "a.bed", "chr1\t7\t10\n")
	for want, args := range map[string][]string{
		"could replace sid 1 or sid 5": {"DS", writeFile(t, "a.bed", "chr1\t0\t1\n")},
		"would replace sid 2":          {"DS", writeFile(t, "b.bed", "chr1\t0\t1\n"), writeFile(t, "b.bed", "chr1\t0\t2\n")},
		"replaces no sample":           {"--strict", "DS", writeFile(t, "c.bed", "chr1\t0\t1\n"), writeFile(t, "typo.bed", "chr1\t0\t1\n")},
		"no dataset NONE":              {"NONE", writeFile(t, "b.bed", "chr1\t0\t1\n")},
	} {
		output, err := s.Command(testenv.Binary(t), append([]string{"load", "--update"}, args...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("got %v and %s; want an error with %q", err, output, want)
		}
	}
	s.expect(t, "scan(DS_RD)", "sid left", fields("1 1\n2 2\n3 3\n4 4\n5 7"))
}
