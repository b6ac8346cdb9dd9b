package export

import (
	"fmt"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// valueAttribute returns the place of the one attribute to write: that named by --value, else
// the only number, else the one that chooseValue finds. Usual is the format's name for it, or "".
func (j *job) valueAttribute(usual string) (int, error) {
	var names []string
	var numbers []int
	for i, a := range j.schema.Attrs {
		names = append(names, a.Name)
		if (a.Type.IsNumeric() || a.Type == array.Bool) && a.Labels == "" {
			numbers = append(numbers, i)
		}
	}
	switch named := j.attribute(j.Value); {
	case j.Value != "" && named == absent:
		return 0, sqlerr.New(sqlerr.NoSuchColumn, "the result has no attribute %s", j.Value).WithHint(sqlerr.Suggest(j.Value, names))
	case j.Value != "" && !slices.Contains(numbers, named):
		return 0, fmt.Errorf("%s holds a number for each cell, and %s is not one", j.Format.Name, j.Value)
	case j.Value != "":
		return named, nil
	case len(numbers) == 0:
		return 0, fmt.Errorf("%s holds a number for each cell, and the result has none", j.Format.Name)
	case len(numbers) == 1:
		return numbers[0], nil
	}
	return j.chooseValue(numbers, usual)
}

// chooseValue picks one of several numeric attributes, and tells the user which. What an operator
// measured in each sample comes before what its reference brought along under the same name.
func (j *job) chooseValue(numbers []int, usual string) (int, error) {
	attributes := j.description.Attributes
	var names []string
	for _, i := range numbers {
		names = append(names, j.schema.Attrs[i].Name)
	}
	measured := slices.DeleteFunc(slices.Clone(numbers), func(i int) bool { return attributes[i].Inherited })
	renamed := slices.IndexFunc(measured, func(i int) bool { return attributes[i].DefaultName == usual })
	chosen := j.attribute(usual)
	switch {
	case slices.Contains(measured, chosen):
	case renamed >= 0:
		chosen = measured[renamed]
	case slices.Contains(numbers, chosen):
	case len(measured) == 1:
		chosen = measured[0]
	default:
		return 0, fmt.Errorf("%s holds one number for each cell: choose among %s with --value", j.Format.Name, strings.Join(names, ", "))
	}
	tell := j.Notices.Doubt
	if slices.Equal(measured, []int{chosen}) { // nothing else differs between the samples
		tell = j.Notices.Inform
	}
	tell(fmt.Sprintf("%s holds one number for each cell, and of %s it takes %s. Choose with --value.", j.Format.Name, strings.Join(names, ", "), j.schema.Attrs[chosen].Name))
	return chosen, j.Notices.Err()
}
