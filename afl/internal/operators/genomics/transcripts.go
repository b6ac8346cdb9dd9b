package genomics

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/genome/region"
)

// This file reads the transcripts of an annotation, which each format writes in its own way.
//
// In BED a row is a transcript, and its blocks are the exons. In GTF and GFF3 a row is a gene, a transcript or a part of one,
// and rows belong together by their ids. Any level may be missing: UCSC's GTF has only the parts, and some files only the genes.
// So the rows of a chromosome are first gathered by id into entities, and then every entity that has parts, or that has no
// transcripts below it, is a transcript.

// annotation is an operand that describes genes.
type annotation struct {
	operand
	format annotationFormat
	// These are columns, or -1. In GFF3, name and id are those of the row itself, and otherwise those of its gene.
	feature, name, id, transcriptID, parent, attributes int
	blocks                                              blockLists
}

type annotationFormat uint8

const (
	bedRows annotationFormat = iota
	gtfRows
	gff3Rows
)

// bindAnnotation binds the genes that go with the regions a. It tells their format by the names of their attributes.
func bindAnnotation(c *bind.Call, a *operand, n syntax.Node) (annotation, error) {
	o, err := bindBeside(c, a, n)
	if err != nil {
		return annotation{}, err
	}
	g := annotation{
		operand: o, feature: o.textAttribute("feature"), transcriptID: -1, parent: -1, attributes: -1,
		name: o.textAttribute("gene_name", "geneName", "Name", "name"), id: o.textAttribute("gene_id", "geneId", "ID", "GeneID"),
	}
	switch {
	case g.feature >= 0 && o.textAttribute("ID") >= 0:
		g.format, g.id, g.parent, g.attributes = gff3Rows, o.textAttribute("ID"), o.textAttribute("Parent"), o.textAttribute("attributes")
	case g.feature >= 0 && o.textAttribute("gene_id", "transcript_id") >= 0:
		g.format, g.transcriptID = gtfRows, o.textAttribute("transcript_id")
	default:
		g.feature, g.blocks = -1, findBlockLists(o)
	}
	return g, nil
}

// geneNames is what a gene is called.
type geneNames struct{ name, id string }

// completed returns the names with each standing in for the other if that is missing.
func (n geneNames) completed() geneNames {
	return geneNames{cmp.Or(n.name, n.id), cmp.Or(n.id, n.name)}
}

// transcript is a transcript, or a gene of which none is known.
type transcript struct {
	stretch
	strand int64
	gene   geneNames
}

// geneModels is the transcripts on one chromosome, and the exons of them all.
type geneModels struct {
	transcripts []transcript
	exons       []stretch
	// spliced means that the annotation gave some exons, so that not every transcript had to be taken as one.
	spliced bool
}

func (m *geneModels) addExon(exon stretch) {
	// Rows come by position, so most of the exons that transcripts share are fused here, before they take memory.
	if last := len(m.exons) - 1; last >= 0 && m.exons[last].left <= exon.left && exon.left < m.exons[last].right {
		m.exons[last].right = max(m.exons[last].right, exon.right)
	} else if exon.length() > 0 {
		m.exons = append(m.exons, exon)
	}
}

// plan returns the step whose cells [annotation.read] takes.
func (g annotation) plan() *plan.Step {
	named := []int{g.feature, g.name, g.id, g.transcriptID, g.parent, g.attributes}
	columns := g.shape().Set(plan.Except(named, []int{-1})...).With(g.blocks.columns...).With(region.Sid, region.Strand)
	return g.input(columns, exec.RowMajor(region.Rank).Grouped(byChromosome))
}

// read runs the planned step, and returns the models of each chromosome that has a row. It pools the samples.
// The models are charged to memory.
func (g annotation) read(r *exec.Run, step *plan.Step, memory *budget.Budget) (map[int64]*geneModels, error) {
	rows, err := step.Open(r)
	if err != nil {
		return nil, err
	}
	byPart := make([][]chromosomeModels, rows.Parts)
	err = r.Drain(splitBy(rows, false, region.Sid, region.Chr), func(read exec.Reader) func(int) error {
		return func(part int) error {
			reader := transcriptReader{annotation: g, memory: memory, blockReader: g.blocks.newReader()}
			err := read(part, reader.add)
			reader.endChromosome()
			byPart[part] = reader.done
			return err
		}
	})
	all := map[int64]*geneModels{}
	for _, next := range slices.Concat(byPart...) {
		models := all[next.chr]
		if models == nil {
			all[next.chr] = next.geneModels
			continue
		}
		models.transcripts, models.exons = append(models.transcripts, next.transcripts...), append(models.exons, next.exons...)
		models.spliced = models.spliced || next.spliced
	}
	return all, err
}

// chromosomeModels is the models of one sample on one chromosome.
type chromosomeModels struct {
	group
	*geneModels
}

// entityKey is what the rows of one gene or transcript of a GTF or GFF3 have in common.
type entityKey struct {
	// gene is a GTF's gene_id. Id is its transcript_id, or a GFF3's ID.
	gene, id string
	strand   int64
}

// entity is all that the rows say of one id.
type entity struct {
	strand int64
	names  geneNames
	parent *entity
	// rows is the entity's own rows. They are several if a file repeats an id, as for the copies of a gene.
	rows []stretch
	// parts spans the entity's exons, coding parts and the like, if hasParts.
	parts    stretch
	hasParts bool
	// isGenic means that its own row calls it a gene or a transcript.
	isGenic, hasTranscripts bool
}

// About what each of these takes, with room for its slice or map to grow, and for a transcript its place in an index.
const entityBytes, transcriptBytes, exonBytes = 256, 160, 32

// transcriptReader turns the rows of one part into models.
type transcriptReader struct {
	annotation
	memory      *budget.Budget
	blockReader *blockReader
	done        []chromosomeModels

	// The rest is for the present chromosome. Entities is in the order of the rows, so that results repeat.
	present  chromosomeModels
	entities []*entity
	byKey    map[entityKey]*entity
	// textBytes counts the ids and names that have been copied, and charged what memory has been told of.
	textBytes, charged int
}

// add takes rows of one sample and chromosome.
func (t *transcriptReader) add(rows *chunk.Batch) error {
	if at := groupAt(rows, 0); t.present.geneModels == nil || at != t.present.group {
		t.endChromosome()
		t.present, t.byKey = chromosomeModels{at, new(geneModels)}, map[entityKey]*entity{}
	}
	for i := range rows.Len {
		row := annotationRow{rows, i}
		switch {
		case row.span().length() == 0:
		case t.format == gtfRows:
			t.addGTF(row)
		case t.format == gff3Rows:
			t.addGFF3(row)
		default:
			if err := t.addBED(row); err != nil {
				return err
			}
		}
	}
	more := t.bytesHeld() - t.charged
	if err := insist(t.memory, int64(more), t.operator, "the genes of "+t.text); err != nil {
		return err
	}
	t.charged += more
	return nil
}

func (t *transcriptReader) bytesHeld() int {
	return entityBytes*len(t.entities) + transcriptBytes*len(t.present.transcripts) + exonBytes*len(t.present.exons) + t.textBytes
}

// annotationRow is one cell of a batch.
type annotationRow struct {
	cells *chunk.Batch
	cell  int
}

func (r annotationRow) span() stretch {
	return stretch{r.cells.Cols[region.Left].Int(r.cell), r.cells.Cols[region.Right].Int(r.cell)}
}

func (r annotationRow) strand() int64 { return r.cells.Cols[region.Strand].Int(r.cell) }

// text returns "" for a null, and for the column -1.
func (r annotationRow) text(column int) string {
	if column < 0 {
		return ""
	}
	return r.cells.Cols[column].Text(r.cell)
}

// keep returns a copy of a text, which would otherwise hold on to the whole block that it came from.
func (t *transcriptReader) keep(text string) string {
	t.textBytes += len(text)
	return strings.Clone(text)
}

func (t *transcriptReader) addBED(row annotationRow) error {
	exons, err := t.blockReader.read(row.cells, row.cell)
	for _, exon := range exons {
		t.present.addExon(exon)
	}
	names := geneNames{t.keep(row.text(t.name)), t.keep(row.text(t.id))}
	t.present.transcripts = append(t.present.transcripts, transcript{row.span(), row.strand(), names.completed()})
	t.present.spliced = t.present.spliced || t.blocks.listsBlocks(row.cells, row.cell)
	return err
}

func (t *transcriptReader) addGTF(row annotationRow) {
	level := levelOf(row.text(t.feature))
	if level == otherLevel {
		return
	}
	key := entityKey{gene: row.text(t.id), strand: row.strand()}
	if level != geneLevel {
		key.id = row.text(t.transcriptID)
	}
	e := t.entityOf(key)
	if e.parent == nil && key.id != "" && key.gene != "" {
		e.parent = t.entityOf(entityKey{gene: key.gene, strand: key.strand})
	}
	if e.names.name == "" {
		e.names.name = t.keep(row.text(t.name))
	}
	if level == partLevel {
		t.addPart(e, row.span())
	} else {
		e.rows, e.isGenic = append(e.rows, row.span()), true
	}
}

func (t *transcriptReader) addGFF3(row annotationRow) {
	level, id, parents := levelOf(row.text(t.feature)), row.text(t.id), row.text(t.parent)
	if level == partLevel {
		for parent := range strings.SplitSeq(parents, ",") {
			t.addPart(t.entityOf(entityKey{id: parent, strand: row.strand()}), row.span())
		}
		return
	}
	if level == otherLevel && id == "" { // With an ID it may yet prove to have exons, as a V_gene_segment does.
		return
	}
	e := t.entityOf(entityKey{id: id, strand: row.strand()})
	e.rows, e.isGenic = append(e.rows, row.span()), e.isGenic || level != otherLevel
	// GENCODE has no Name, and Ensembl's ID has a prefix. Both also write the attributes of a GTF.
	attributes := row.text(t.attributes)
	e.names.name = t.keep(cmp.Or(gff3Value(attributes, "gene_name"), row.text(t.name)))
	e.names.id = cmp.Or(t.keep(gff3Value(attributes, "gene_id")), e.names.id)
	if parent, _, _ := strings.Cut(parents, ","); parent != "" && parent != id {
		e.parent = t.entityOf(entityKey{id: parent, strand: row.strand()})
	}
}

// gff3Value returns the value of a key in attributes such as ID=x;gene_name=y, or "".
func gff3Value(attributes, key string) string {
	for pair := range strings.SplitSeq(attributes, ";") {
		if name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); name == key {
			unescaped, _ := url.PathUnescape(value)
			return cmp.Or(unescaped, value)
		}
	}
	return ""
}

// entityOf returns the entity with a key, which it may have to add. A row without any id is an entity by itself.
func (t *transcriptReader) entityOf(key entityKey) *entity {
	e := t.byKey[key]
	if e != nil {
		return e
	}
	key.gene, key.id = t.keep(key.gene), t.keep(key.id)
	e = &entity{strand: key.strand, names: geneNames{id: cmp.Or(key.gene, key.id)}}
	t.entities = append(t.entities, e)
	if e.names.id != "" {
		t.byKey[key] = e
	}
	return e
}

func (t *transcriptReader) addPart(e *entity, part stretch) {
	t.present.addExon(part)
	if e.hasParts {
		part = stretch{min(e.parts.left, part.left), max(e.parts.right, part.right)}
	}
	e.parts, e.hasParts, t.present.spliced = part, true, true
}

// endChromosome turns the entities into transcripts.
func (t *transcriptReader) endChromosome() {
	if t.present.geneModels == nil {
		return
	}
	for _, e := range t.entities {
		if e.parent != nil && (e.isGenic || e.hasParts) {
			e.parent.hasTranscripts = true
		}
	}
	for _, e := range t.entities {
		if !e.hasParts && (e.hasTranscripts || !e.isGenic) {
			continue
		}
		if len(e.rows) == 0 {
			e.rows = []stretch{e.parts}
		}
		for _, span := range e.rows {
			t.present.transcripts = append(t.present.transcripts, transcript{span, e.strand, e.geneNames()})
			if !e.hasParts {
				t.present.addExon(span)
			}
		}
	}
	// The transcripts take the entities' place, and need less memory.
	t.entities, t.byKey = nil, nil
	t.memory.Give(int64(max(t.charged-t.bytesHeld(), 0)))
	t.done, t.present, t.textBytes, t.charged = append(t.done, t.present), chromosomeModels{}, 0, 0
}

// geneNames returns the names of the entity's highest ancestor that has any.
func (e *entity) geneNames() (names geneNames) {
	const mostLevels = 8 // In a faulty file, parents may form a ring.
	for level := 0; e != nil && level < mostLevels; level, e = level+1, e.parent {
		if isOther := len(e.rows) > 0 && !e.isGenic; isOther && level > 0 { // such as an operon
			break
		}
		names = geneNames{cmp.Or(e.names.name, names.name), cmp.Or(e.names.id, names.id)}
	}
	return names.completed()
}

// featureLevel is where a row stands in a gene's model.
type featureLevel uint8

const (
	otherLevel featureLevel = iota
	geneLevel
	transcriptLevel
	// partLevel is an exon, or something that lies within the exons.
	partLevel
)

// levelOf goes by the endings of the Sequence Ontology's terms, as in ncRNA_gene, lnc_RNA and five_prime_UTR.
func levelOf(feature string) featureLevel {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool {
			return len(feature) >= len(ending) && strings.EqualFold(feature[len(feature)-len(ending):], ending)
		})
	}
	switch {
	case endsIn("exon", "CDS", "UTR", "_codon"):
		return partLevel
	case endsIn("transcript", "RNA"):
		return transcriptLevel
	case endsIn("gene"):
		return geneLevel
	}
	return otherLevel
}
