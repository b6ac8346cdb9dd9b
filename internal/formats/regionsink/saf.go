package regionsink

import "arrayd/chunk"

// saf is Subread's simplified annotation format. featureCounts adds up the lines that share a GeneID.
var saf = &Format{Name: "saf", Endings: []string{".saf"}, IsBrief: true, arrange: arrangeSAF}

func arrangeSAF(l *Layout) error {
	genes, strand := l.geneFields(), []field{strandField(".")}
	l.header = "GeneID\tChr\tStart\tEnd\tStrand\n"
	l.appendLine = func(line []byte, regions *chunk.Batch, i int) ([]byte, error) {
		b, err := l.basesOf(regions, i)
		if err != nil {
			return nil, err
		}
		gene := geneOf(genes, regions, i, b)
		if breaksLine([]byte(gene)) {
			return nil, errBreaksLine("GeneID", gene)
		}
		if line, err = appendEach(append(append(line, gene...), '\t'), placeFields[:1], regions, i); err != nil {
			return nil, err
		}
		if line, err = appendEach(b.appendTo(line), strand, regions, i); err != nil {
			return nil, err
		}
		line[len(line)-1] = '\n'
		return line, nil
	}
	l.doubtNearestGenes()
	return l.doubtBlocks()
}
