package tabular

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"arrayd/internal/formats"
	"arrayd/internal/formats/csvfile"
)

func TestSpreadsheetsGiveTheCleanArray(t *testing.T) {
	const clean = "id,name,price,day\n1,Zoë,1234.5,2020-01-31\n2,\"a,b\",-0.25,2020-02-01\n3,NA,,\n"
	const want = "<id:int64,name:string,price:double,day:datetime> [row=0:*]" +
		" [1 'Zoë' 1234.5 '2020-01-31 00:00:00'] [2 'a,b' -0.25 '2020-02-01 00:00:00'] [3 'NA' null null]"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            replaced("\n", "\r\n"),
		"blank rows":      replaced("\n2", "\n\n,,,\n \n2") + ",,,\n",
		"title":           "Prices, 2020,,\n,,,\n" + clean,
		"long preamble":   strings.Repeat("Exported:,today\n", 4) + clean,
		"sep line":        "sep=;\n" + replaced("a,b", "a,b", ",", ";"),
		"tabs":            replaced(`"a,b"`, "a,b", ",", "\t"),
		"decimal commas":  replaced(`"a,b"`, "a,b", ",", ";", "1234.5", "1.234,5", "0.25", "0,25"),
		"thousands":       replaced("1234.5", `"1,234.5"`, "-0.25", "−0.25"),
		"exponents":       replaced("1234.5", "1.2345E+03"),
		"missing values":  replaced("NA,,", "NA,#N/A,NA"),
		"day first":       replaced("2020-01-31", "31/01/2020", "2020-02-01", "01/02/2020"),
		"month first":     replaced("2020-01-31", "1/31/20 12:00 AM", "2020-02-01", "2/1/20 12:00 AM"),
		"month names":     replaced("2020-01-31", "31-Jan-20", "2020-02-01", `"February 1, 2020"`),
		"joined files":    replaced("\n3", "\nid,name,price,day\n3"),
	} {
		if got, _, err := readAll(t, "csv", text, Options{}); err != nil || got != want {
			t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, got, want)
		}
	}
}

func TestTextFiles(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		// want is the cells, or part of the error or of a warning.
		want string
	}{
		{text: "zip,ok,big\n007,TRUE,18446744073709551615\n12,false,1\n", want: "<zip:string,ok:bool,big:uint64> [row=0:*] ['007' true 18446744073709551615] ['12' false 1]"},
		{text: "chrom,n\n1,5\n2,6\nX,7\n", want: "<chrom:string,n:int64>"},
		{text: ",p value,p-value,in,row,3'UTR\na,b,c,d,e,f\n", want: "<column1:string,p_value:string,p_value_2:string,_in:string,row:string,_3_UTR:string> [row_2=0:*]"},
		{text: "x,y,v\n-3,1.0,5\n2,1e+05,6\n", options: Options{Dims: []string{"y", "x"}}, want: "<v:int64> [y=0:*; x=-3:*] [-3 1 5] [2 100000 6]"},
		{text: "t\n2020-01-31T10:00:00+02:00\n", want: "['2020-01-31 08:00:00 +00:00']"},
		{text: "a;b\n1.234;2,5\n", want: "<a:int64,b:double> [row=0:*] [1234 2.5]"},
		{text: "a,b\n1.234,2\n", want: "[1.234 2]"},
		{text: "v\n1\n\n2\n", want: "<v:int64> [row=0:*] [1] [2]"},
		{text: "1,2\n3,4\n", options: Options{Text: csvfile.Options{NoHeader: true}}, want: "<column1:int64,column2:int64> [row=0:*] [1 2] [3 4]"},
		{text: "a,b\nland,1990\nx,4\n", options: Options{Text: csvfile.Options{HeaderLine: 2}}, want: "<land:string,_1990:int64> [row=0:*] ['x' 4]"},
		{text: "a;b\n1,234;x\n", options: Options{Text: csvfile.Options{Decimal: ","}}, want: "[1.234 'x']"},
		{text: "d\n01/02/2020\n", options: Options{Text: csvfile.Options{DateOrder: "dmy"}}, want: "['2020-02-01 00:00:00']"},
		{text: "a\tb\ng1\t5\t6\ng2\t7\t8\n", want: "<column1:string,a:int64,b:int64> [row=0:*] ['g1' 5 6] ['g2' 7 8]"},
		{text: "\"a\",\"b\"\n\"1\",\"x\",\"y\"\n", want: "<column1:int64,a:string,b:string> [row=0:*] [1 'x' 'y']"},
		{text: "my\ttitle\ng\ta\tb\ng1\t5\t6\n", want: "<g:string,a:int64,b:int64> [row=0:*] ['g1' 5 6]"},
		{text: "a\tb\n1\t2\t\n3\t4\t\n", want: "<a:int64,b:int64> [row=0:*] [1 2] [3 4]"},

		{text: "a;b\n1,234;x\n", want: `f:2: column a: "1,234" may have a decimal mark or a thousands separator`},
		{text: "d\n01/01/2020\n01/02/2020\n", want: `f:3: column d: "01/02/2020" may start with the day or the month`},
		{text: "d\n13/01/2020\n01/13/2020\n", want: `f:3: column d: "01/13/2020" is not a date like the other values`},
		{text: "a,v\nx,kg\ny,1\nz,2\n", want: `f:2: column v: "kg" is not a number like the other values`},
		{text: "a,1.5\nb,2\n", want: `f:1: "1.5" looks like a value`},
		{text: "a,b\n1,2\n1,2\n1,2\n1,2,3\n1,2\n", want: "f:5: 3 cells where the header has 2"},
		{text: "x,v\n1.5,1\n", options: Options{Dims: []string{"x"}}, want: `f:2: column x: "1.5" is not a valid int64`},
		{text: "x,v\n1,1\n", options: Options{Dims: []string{"z"}}, want: "the file has no column z; it has x, v"},
		{text: strings.Repeat("a,", 10_001) + "\n", want: "10001 columns, and the limit is"},
		{text: "", want: "no row of column names"},
		{text: "a,v\nx,5 kg\ny,6 kg\n", want: `column v was loaded as text, since "5 kg" has a unit`},
		{text: "a,v\nx,5\nTotal,5\n", want: `f:3: the last row, "Total", looks like a total`},
		{text: "a,v,w\n-,-,-\nx,5,6\n", want: "f:2: the first row has only dashes"},
		{text: "a,v,w\n\n,-,-\nx,5,6\n", want: "f:3: the first row has only dashes"},
		{text: "a,v\nx,-\n-,-\ny,5\n", want: "['x' null] ['-' null] ['y' 5]  <nil>"},
		{text: "a,b\n-,-\n+,-\n", want: "['-' '-'] ['+' '-']  <nil>"},
		{text: "a\tv\nx\t1,5\n", want: "column v was read with decimal commas"},
		{text: "t\n2020-01-31 10:00:00.5\n", want: fractionsDropped},
	} {
		cells, warnings, err := readAll(t, "csv", c.text, c.options)
		if got := fmt.Sprintln(cells, warnings, err); !strings.Contains(got, c.want) {
			t.Errorf("%q:\ngot  %swant %s", c.text, got, c.want)
		}
	}
}

func TestDoubtsAboutText(t *testing.T) {
	decimal := func(mark string) Options { return Options{Text: csvfile.Options{Decimal: mark}} }
	header := func(line int) Options { return Options{Text: csvfile.Options{HeaderLine: line}} }
	for _, c := range []struct {
		text, cells, doubt string
		// settled loads the file with no doubt, unless it is zero.
		settled Options
	}{
		{"l\tv\n120,340\t1.5\n", "[120340 1.5]", `f:2: column l: "120,340" was read as the number 120340, though it may be a list: give --decimal .`, decimal(".")},
		{"l\tv\n7\ta\n120,340,560\tb\n", "[120340560 'b']", `f:3: column l: "120,340,560" was read as the number`, Options{Schema: "<l:string>"}},
		{"l,v\n100 200,a\n", "[100200 'a']", "may be a list", decimal(".")},
		{"host;v\n192.168.100.200;a\n", "[192168100200 'a']", "may be a list: give --decimal ,", Options{Schema: "<host:string>"}},
		{"l\tv\n1,2\ta\n", "[1.2 'a']", "decimal commas", decimal(",")},
		{"id\n1\n99999999999999999999\n", "<id:double>", "f:3: column id was loaded as double, which rounds 99999999999999999999", Options{Schema: "<id:string>"}},
		{"id\n-1\n18446744073709551615\n", "<id:double>", "rounds 18446744073709551615", Options{Schema: "<id:double>"}},
		{"id\n-123456789012345678901234\n", "<id:double>", "rounds -123456789012345678901234", Options{Schema: "<id:string>"}},
		{"id\n2.0\n9007199254740993\n", "<id:double>", "rounds 9007199254740993", Options{Schema: "<id:int64>"}},
		{"t\n2020-01-31 10:00:00.5\n", "<t:datetime>", fractionsDropped, Options{Schema: "<t:datetime>"}},
		{"t\n2020-01-31 10:00:00+02\n2020-01-31 10:00:00\n", "<t:datetimetz>", "f:3: column t: \"2020-01-31 10:00:00\" has no time zone", Options{Schema: "<t:datetimetz>"}},
		{"a,v\nx,5 kg\n", "['x' '5 kg']", "has a unit", Options{Schema: "<v:string>"}},
		{"g,n,\nA,1,ok\nB,2,bad\n", "<g:string,n:int64,column3:string> [row=0:*] ['A' 1 'ok']", "f:1: this line was read as the header", header(1)},
		{"g,t,,\nA,x,,\nB,y,p,q\nC,z,r,s\n", "<g:string,t:string,column3:string,column4:string> [row=0:*] ['A' 'x' null null]", "no name for column 3", header(1)},
		{"g,t,\n" + strings.Repeat("A,x,\n", 500) + "B,y,late\n", "['B' 'y' 'late']", "no name for column 3", header(1)},
		{"Exported,today,\ng,n,note\nA,1,ok\n", "<g:string,n:int64,note:string>", `left out, such as "Exported,today"`, header(2)},
		{"Genes,,\ng,t,note\nA,x,ok\n", "<g:string,t:string,note:string>", "the table starts on line 2", header(2)},
		{"a\tb\ng1\t5\t6\n", "['g1' 5 6]", "R's row names", header(1)},
		{"a,b,c\n1,2,3\n4,5,6\n7,8", "[7 8 null]", "f:4: the row has 2 of the 3 cells", Options{}},

		{text: "a,b,\n1,2,\n3,4,\n", cells: "<a:int64,b:int64>"},
		{text: "# made today\n\na,b\n1,\n3,4\n", cells: "[1 null] [3 4]"},
		{text: "v\tw\n1,234.5\ta\n2,000\tb\n", cells: "[1234.5 'a'] [2000 'b']"},
		{text: "v\n1.000000000000000056e-01\n9007199254740992\n", cells: "<v:double> [row=0:*] [0.1]"},
	} {
		cells, doubts, err := readAll(t, "csv", c.text, Options{})
		if err != nil || !strings.Contains(cells, c.cells) || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
			t.Errorf("%.80q: got %v, %.200s and %q\nwant %s and %q", c.text, err, cells, doubts, c.cells, c.doubt)
		}
		if c.settled.Schema != "" || c.settled.Text != (csvfile.Options{}) {
			if _, doubts, err := readAll(t, "csv", c.text, c.settled); err != nil || doubts != "" {
				t.Errorf("%.80q is not settled: got %v and %q", c.text, err, doubts)
			}
		}
	}
}

func TestAStraySeparatorStartsNoColumn(t *testing.T) {
	const want = "f:3: 3 cells where the header has 2"
	if _, _, err := readAll(t, "csv", "a,b,\n1,x,\n2,y,z,\n3,x,\n4,x,\n", Options{}); !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestManyColumnsRaiseFewDoubts(t *testing.T) {
	_, doubts, err := readAll(t, "csv", strings.Repeat("a,", 99)+"a\n"+strings.Repeat("5 kg,", 99)+"5 kg\n", Options{})
	if err != nil || strings.Count(doubts, "\n") != formats.MaxDoubtsAlike || !strings.Contains(doubts, "not shown") {
		t.Errorf("got %v and\n%s", err, doubts)
	}
}

func FuzzFiles(f *testing.F) {
	f.Add("csv", "a;b\n1,5;31.01.2020\n")
	f.Add("npy", npyOf("<i2", "(2,)", "\x01\x00\x02\x00"))
	f.Add("parquet", smallParquet(f))
	f.Fuzz(func(t *testing.T, format, content string) {
		if Choose(format, "") == nil {
			return
		}
		if cells, _, err := readAll(t, format, content, Options{}); err == nil && !strings.HasPrefix(cells, "<") {
			t.Errorf("neither a schema nor an error: %q", cells)
		}
	})
}
