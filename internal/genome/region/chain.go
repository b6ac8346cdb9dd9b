package region

// The attributes of a loaded chain file, whose regions are the stretches of the old assembly that align without a gap.
const (
	// Chain numbers the chains of a file.
	Chain = "chain"
	// Chr2, Left2 and Right2 are the region's place in the new assembly, counted along the + strand.
	Chr2   = "chr2"
	Left2  = "left2"
	Right2 = "right2"
	// Strand2 is - if the region lies there from right to left, and otherwise +.
	Strand2 = "strand2"
)
