// Package genomics holds the operators on arrays of regions and on their metadata, one to a file.
//
// An [operand] is any array with the six dimensions of [array.RegionSchema]. Where there are
// two, one is [pooled]: its samples are put together and indexed, chromosome by chromosome.
// The other streams past it, so only the pooled one takes memory. Most operators are one of
// two nodes with a few lines of their own: [perRegion] turns each region into others, and
// [perSample] visits every chromosome of the pooled operand once for each sample.
//
// Cost follows the regions however they are spread. Small chromosomes share an index, through a [layout], and
// short runs share batches. When one operand is small, only the other's regions near it are read.
//
// Two things hold for all of them. Attributes that shadow coordinates become the coordinates as an
// operand is bound, by a [relocation]. Whatever gives a region other ends keeps its [landmarks] at their bases.
//
// An [overlapRule] says which overlaps count, and a [matcher] applies it to pairs. Without one, most operators form no pairs.
//
// An operator that must know whose samples an operand has binds their [metadata], or a [roster] of them. Those
// that pool samples do so for each group of by: through [perGroup].
//
// The algorithms are in the packages depth and interval.
package genomics
