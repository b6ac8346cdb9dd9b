package regionsink

var bedGraph = &Format{
	Name: "bedGraph", Endings: []string{".bedGraph", ".bdg", ".bg"}, IsBED: true, IsSignal: true, IsBrief: true,
	arrange: func(l *Layout) error {
		l.fields = []field{l.field(l.features[0].Name, ".")}
		return nil
	},
}
