package synthetic

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var (
	atlasTissues    = [...]string{"liver", "heart", "lung", "brain"}
	atlasMarks      = [...]string{promoterMark, enhancerMark, boundaryMark}
	atlasConditions = [...]string{"control", "treated"}
	atlasMegabases  = []int{24, 20, 16, 12, 8}
)

const (
	promoterMark = "H3K4me3"
	enhancerMark = "H3K27ac"
	boundaryMark = "CTCF"
)

// AtlasKinds is how many samples an atlas needs to have every tissue, mark and condition together once.
const AtlasKinds = len(atlasTissues) * len(atlasMarks) * len(atlasConditions)

// Atlas is a small made-up genome with genes, and ChIP-seq samples whose peaks follow those genes. Unlike a [Study]
// it is meant to be looked at: marks lie where they would in a cell, and tissues differ.
type Atlas struct {
	seed  uint64
	genes []gene
}

type gene struct {
	name                    string
	chromosome, left, right int
	isReverse               bool
	// activity is from 0 to 1 in each tissue, and response is the factor by which the treatment changes it.
	activity [len(atlasTissues)]float64
	response float64
	// enhancers and boundaries are positions near the gene.
	enhancers, boundaries []int
}

// NewAtlas makes up a genome.
func NewAtlas(seed uint64) *Atlas {
	const flank = 12_000
	a, random := &Atlas{seed: seed}, rand.New(rand.NewPCG(seed, 0))
	for c, megabases := range atlasMegabases {
		for left := 2 * flank; left < megabases*megabase; {
			g := gene{chromosome: c + 1, left: left, right: left + 4000 + random.IntN(30_000), isReverse: random.IntN(2) == 0}
			g.name = fmt.Sprintf("%c%c%c%d", 'A'+random.IntN(26), 'A'+random.IntN(26), 'A'+random.IntN(26), len(a.genes)%40+1)
			g.response = math.Exp(0.4 * random.NormFloat64())
			isEverywhere := random.IntN(3) == 0
			for t := range g.activity {
				if isEverywhere || random.IntN(3) == 0 {
					g.activity[t] = 0.3 + 0.7*random.Float64()
				}
			}
			nearby := func() int { return g.left - flank + random.IntN(g.right-g.left+2*flank) }
			g.enhancers, g.boundaries = []int{nearby(), nearby(), nearby()}, []int{nearby(), nearby()}
			a.genes, left = append(a.genes, g), g.right+3000+random.IntN(25_000)
		}
	}
	return a
}

// WriteGenes writes the genes as BED12.
func (a *Atlas) WriteGenes(path string) error {
	const exonLength = 300
	var text []byte
	for _, g := range a.genes {
		exons, strand := 2+(g.right-g.left)/4000, '+'
		if g.isReverse {
			strand = '-'
		}
		var starts []string
		for e := range exons {
			starts = append(starts, strconv.Itoa((g.right-g.left-exonLength)*e/(exons-1)))
		}
		text = fmt.Appendf(text, "chr%d\t%d\t%d\t%s\t0\t%c\t%d\t%d\t0\t%d\t%s\t%s\n", g.chromosome, g.left, g.right, g.name, strand,
			g.left, g.right, exons, strings.Repeat(strconv.Itoa(exonLength)+",", exons), strings.Join(starts, ","))
	}
	return os.WriteFile(path, text, 0o666)
}

// WriteSamples makes a folder with a narrowPeak file and a .meta file for each sample.
func (a *Atlas) WriteSamples(folder string, count int) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for sample := range count {
		tissue := sample % len(atlasTissues)
		mark := atlasMarks[sample/len(atlasTissues)%len(atlasMarks)]
		condition := atlasConditions[sample/(len(atlasTissues)*len(atlasMarks))%len(atlasConditions)]
		replicate, random := 1+sample/AtlasKinds, rand.New(rand.NewPCG(a.seed, uint64(1+sample)))
		path := filepath.Join(folder, fmt.Sprintf("%s_%s_%s_%d.narrowPeak", mark, atlasTissues[tissue], condition, replicate))
		metadata := fmt.Appendf(nil, "tissue\t%s\nmark\t%s\ncondition\t%s\nreplicate\t%d\nmillion_reads\t%.1f\n",
			atlasTissues[tissue], mark, condition, replicate, 18+30*random.Float64())
		peaks := a.peaks(random, tissue, mark, condition == "treated")
		if err := errors.Join(os.WriteFile(path, peaks, 0o666), os.WriteFile(path+".meta", metadata, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func (a *Atlas) peaks(random *rand.Rand, tissue int, mark string, isTreated bool) (text []byte) {
	for _, g := range a.genes {
		add := func(centre int, width, strength float64) {
			const weakestCalled = 4
			signal := 40 * strength * math.Exp(0.25*random.NormFloat64())
			half, summit := int(width*(0.35+0.3*random.Float64())), centre+int(60*random.NormFloat64())
			if signal >= weakestCalled {
				text = fmt.Appendf(text, "chr%d\t%d\t%d\t.\t%d\t.\t%.2f\t%.2f\t%.2f\t%d\n",
					g.chromosome, summit-half, summit+half, min(int(10*signal), 1000), signal, 1.5*signal, 1.3*signal, half)
			}
		}
		activity, promoter := g.activity[tissue], g.left
		if isTreated {
			activity *= g.response
		}
		if g.isReverse {
			promoter = g.right
		}
		switch mark {
		case promoterMark:
			add(promoter, 2600, activity)
		case enhancerMark:
			add(promoter, 1800, 0.7*activity)
			for i, position := range g.enhancers {
				add(position, 1400, activity*float64((i+tissue)%3)/2)
			}
		case boundaryMark:
			for i, position := range g.boundaries {
				add(position, 500, 0.9/float64(1+6*i))
			}
		}
	}
	return text
}
