package plot

import (
	"image/color"
	"slices"

	gonum "gonum.org/v1/plot"

	"arrayd/cmd/arrayd/internal/printable"
)

// seriesInks are the console's colours for categories, in its light theme.
var seriesInks = []color.RGBA{
	{0x1f, 0x5f, 0xa8, 0xff}, {0xc8, 0x5a, 0x0a, 0xff}, {0x15, 0x80, 0x5a, 0xff}, {0xb8, 0x32, 0x80, 0xff},
	{0x6b, 0x4f, 0xbb, 0xff}, {0x8d, 0x72, 0x00, 0xff}, {0x0b, 0x82, 0x96, 0xff}, {0x7a, 0x44, 0x30, 0xff},
}

// groupInks are the colours that a key can tell apart: those of the series, and then a pale form of each.
var groupInks = slices.Concat(seriesInks, paled(seriesInks))

// ungroupedInk is the grey of rows that no entry of the key describes.
var ungroupedInk = color.RGBA{R: 0x68, G: 0x71, B: 0x80, A: 0xff}

func paled(inks []color.RGBA) (pale []color.RGBA) {
	for _, ink := range inks {
		pale = append(pale, color.RGBA{R: 0x80 + ink.R/2, G: 0x80 + ink.G/2, B: 0x80 + ink.B/2, A: 0xff})
	}
	return pale
}

// panelKey says what the colours in a figure of tracks mean.
//
// In the console each track has a key of its own, and all of them start with the same colour. A figure has one key
// for all its tracks, so there a colour must belong to one group only, and rows outside any group must not have it.
// A figure with more groups than colours has no key, and keeps the console's colours.
type panelKey struct {
	groups []string
	inks   []color.RGBA // for each group
}

func newPanelKey(panels []Panel) (key panelKey) {
	for _, panel := range panels {
		for _, row := range panel.Rows {
			if row.Group == "" || slices.Contains(key.groups, row.Group) {
				continue
			}
			// A group keeps its colour from the console, unless an earlier group has that.
			unused := slices.DeleteFunc(append([]color.RGBA{consoleInk(row)}, groupInks...), func(ink color.RGBA) bool {
				return ink == ungroupedInk || slices.Contains(key.inks, ink)
			})
			if len(unused) == 0 {
				return panelKey{}
			}
			key.groups, key.inks = append(key.groups, row.Group), append(key.inks, unused[0])
		}
	}
	return key
}

func consoleInk(row PanelRow) color.RGBA {
	if row.Series < 0 {
		return ungroupedInk
	}
	return seriesInks[row.Series%len(seriesInks)]
}

func (k panelKey) inkOf(row PanelRow) color.RGBA {
	switch group := slices.Index(k.groups, row.Group); {
	case group >= 0:
		return k.inks[group]
	case len(k.groups) > 0:
		return ungroupedInk
	}
	return consoleInk(row)
}

func (k panelKey) addTo(legend *gonum.Legend) {
	for i, group := range k.groups {
		legend.Add(shortened(printable.Line(group))+" ", swatch(k.inks[i]))
	}
}
