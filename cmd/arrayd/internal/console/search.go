package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/load"
	"arrayd/cmd/arrayd/internal/search"
	"arrayd/cmd/arrayd/internal/table"
	"arrayd/cmd/arrayd/internal/tracks"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/formats/regiontext"
	"arrayd/internal/genome/chromosome"
)

func init() { register("POST /api/search", reading, searchSamples) }

// maxSearchBytes is far more than a search's regions take. Any role may search, so it is less than a load may send.
const maxSearchBytes = 1 << 30

// The fields that a search takes as files, and those that it takes as text.
var (
	searchFiles = []string{"regions", "sizes", "universe"}
	searchTexts = []string{"dataset", "sizes", "universe", "tail", "part", "format", "columns", "skip-bad", "positions", "csv"}
)

// searchForm is an uploaded search, as it is turned into [search.Options].
type searchForm struct {
	*request
	*upload
	// track is the dataset that is searched, and chromosomes are its own.
	track       *tracks.Track
	chromosomes []tracks.Chromosome
}

func searchSamples(r *request) (any, error) {
	u, err := r.receive(maxSearchBytes)
	if err != nil {
		return nil, err
	}
	defer u.remove()
	reply, err := (&searchForm{request: r, upload: u}).run()
	if err != nil {
		return nil, u.explain(err)
	}
	return reply, nil
}

func (f *searchForm) run() (any, error) {
	if err := f.checkFields(); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	columns, rows, err := search.Run(f.Context(), f.conn, options)
	if err != nil {
		return nil, err
	}
	if columns, rows, err = f.withMetadata(columns, rows); err != nil {
		return nil, err
	}
	if f.fields.Has("csv") {
		f.beginDownload("search.csv")
		return nil, table.GuardedCSV(f.response, columns, rows)
	}
	ranking := &result{Columns: describeColumns(columns), Rows: [][]any{}, Notices: f.explainAll(f.noticeTexts())}
	err = rows(func(row connect.Row) error {
		ranking.Rows = append(ranking.Rows, jsonRow(columns, row))
		return nil
	})
	statement, _ := options.Statement(f.Context(), f.conn)
	return resultWithAFL{ranking, statement}, err
}

// withMetadata gives each sample of a ranking the name that the other screens use, and after its test all its metadata.
func (f *searchForm) withMetadata(columns []connect.Column, rows table.Source) ([]connect.Column, table.Source, error) {
	const nameColumn, sidColumn = 0, 1
	names, listed, err := f.samplesOf(f.track.Regions())
	names = slices.DeleteFunc(names, func(name string) bool { return name == columns[nameColumn].Name })
	for _, name := range names {
		columns = append(columns, connect.Column{Name: name, Type: array.String})
	}
	bySid := map[string]sample{}
	for _, s := range listed {
		bySid[strconv.FormatInt(s.Sid, 10)] = s
	}
	return columns, func(visit func(connect.Row) error) error {
		return rows(func(row connect.Row) error {
			s := bySid[string(row[sidColumn])]
			row[nameColumn] = []byte(cmp.Or(s.Name, string(row[nameColumn])))
			for _, name := range names {
				row = append(row, []byte(strings.Join(s.Metadata[name], ", ")))
			}
			return visit(row)
		})
	}, err
}

// checkFields refuses a field that would be passed over, since a misspelt universe would silently give another test.
func (f *searchForm) checkFields() error {
	for field := range f.files {
		if !slices.Contains(searchFiles, field) {
			return badRequest("a search takes no file in the field %q; its files are %s", field, strings.Join(searchFiles, ", "))
		}
	}
	for field, values := range f.fields {
		if !slices.Contains(searchTexts, field) {
			return badRequest("a search takes no text in the field %q; its texts are %s", field, strings.Join(searchTexts, ", "))
		}
		if len(values) > 1 || values[0] == "" && (field == "sizes" || field == "universe") {
			return badRequest("the field %s must have one value; got %q", field, values)
		}
	}
	return nil
}

// given counts the files and the datasets that a field of the form has.
func (f *searchForm) given(field string) int { return len(f.files[field]) + len(f.fields[field]) }

func (f *searchForm) options() (o search.Options, err error) {
	o = search.Options{Dataset: f.fields.Get("dataset"), Tail: cmp.Or(f.fields.Get("tail"), "greater"), InUniverse: f.given("universe") > 0}
	background := "sizes"
	if o.InUniverse {
		background = "universe"
	}
	switch {
	case o.Dataset == "" || len(f.files["regions"]) != 1:
		return o, badRequest("a search needs the name of a dataset, and one file as regions")
	case f.given("sizes")+f.given("universe") > 1:
		return o, badRequest("a search takes one file or dataset as sizes or as universe, not several")
	}
	if part := f.fields.Get("part"); part != "" {
		if o.Part, err = f.operand(part); err != nil {
			return o, err
		}
	}
	if f.track, err = tracks.Open(f.Context(), f.conn, scanRegions(o.Dataset)); err != nil {
		return o, err
	}
	if f.chromosomes, err = f.track.Chromosomes(f.Context()); err != nil {
		return o, err
	}
	if o.Query, err = f.read("regions"); err != nil {
		return o, err
	}
	switch o.BackgroundDataset = f.fields.Get(background); {
	case len(f.files[background]) > 0:
		o.Background, err = f.read(background)
	case o.BackgroundDataset == "":
		o.Background, err = f.estimateSizes(o.Query)
	}
	return o, err
}

// read returns the regions of a field's file, on chromosomes that are spelt as the dataset's are.
func (f *searchForm) read(field string) (_ []byte, err error) {
	options := load.Options{Paths: f.files[field], Notices: f.notices, Rename: f.respell}
	switch field {
	case "sizes":
		options.Format, err = regionfile.Named("chrom.sizes")
	case "regions":
		err = f.setReading(&options)
	}
	if err != nil {
		return nil, err
	}
	return search.Read(f.Context(), options)
}

// setReading applies the fields that say how to read the file of regions.
func (f *searchForm) setReading(options *load.Options) (err error) {
	origins := map[string]regionfile.Origin{"": regionfile.Unstated, "zero-based": regionfile.ZeroBased, "one-based": regionfile.OneBased}
	origin, isKnown := origins[f.fields.Get("positions")]
	if !isKnown {
		return badRequest("positions is %q; expected zero-based or one-based", f.fields.Get("positions"))
	}
	options.Origin = origin
	if options.SkipBad, err = strconv.Atoi(cmp.Or(f.fields.Get("skip-bad"), "0")); err != nil || options.SkipBad < 0 {
		return badRequest("skip-bad is %q; expected a number of rows", f.fields.Get("skip-bad"))
	}
	if format := f.fields.Get("format"); format != "" {
		options.Format, err = regionfile.Named(format)
	}
	if columns := f.fields.Get("columns"); columns != "" && err == nil {
		options.Columns, err = regionfile.ParseColumns(columns)
	}
	return err
}

// respell returns the dataset's name for a chromosome, such as chr1 for 1.
func (f *searchForm) respell(name string) string {
	alias := chromosome.UCSC(name)
	namesake := slices.IndexFunc(f.chromosomes, func(c tracks.Chromosome) bool { return c.Alias == alias })
	if namesake < 0 || slices.ContainsFunc(f.chromosomes, func(c tracks.Chromosome) bool { return c.Name == name }) {
		return name
	}
	f.notices.Inform("chromosomes were renamed to match the dataset's, in which " + styleOf(f.chromosomes[namesake].Name))
	return f.chromosomes[namesake].Name
}

func styleOf(name string) string {
	if name == chromosome.UCSC(name) {
		return "1 is chr1"
	}
	return "chr1 is 1"
}

// estimateSizes takes each of the dataset's chromosomes to end with its last region, or with the query's if that is later.
func (f *searchForm) estimateSizes(query []byte) (sizes []byte, err error) {
	queryEnds := map[string]int64{}
	err = regiontext.Parse(string(query), func(name string, _, right int64) error {
		queryEnds[name] = max(queryEnds[name], right)
		return nil
	})
	if len(f.chromosomes) == tracks.MaxChromosomes {
		f.notices.Inform(fmt.Sprintf("only the dataset's %d longest chromosomes are searched, unless their sizes are given", tracks.MaxChromosomes))
	}
	for _, c := range f.chromosomes {
		sizes = regiontext.Append(sizes, c.Name, 0, max(c.End, queryEnds[c.Name]))
	}
	return sizes, err
}
