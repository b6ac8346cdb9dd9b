package genomics

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// byHelp explains the keywords of the operators that pool samples.
const byHelp = "With by:(name, ...) the samples are grouped by those metadata, and each group gives one sample that has them and is named " +
	"after them. Groups are numbered in the order of their values."

// groupKeywords is the keywords that [bindGroups] reads.
var groupKeywords = []string{"by", metadataKeyword, bind.RosterKeyword}

// grouping is the argument by:, which sorts the samples of a roster into groups by their metadata.
type grouping struct {
	names  []string
	md     metadata
	roster roster
}

func bindGroups(c *bind.Call, input *bind.Tree, samples bind.Samples) (g grouping, err error) {
	for _, item := range bind.Items(c.Keyword("by")) {
		name, err := bindMetadataName(c, item)
		if err != nil {
			return g, err
		}
		if slices.Contains(g.names, name) {
			return g, c.Errorf(item, sqlerr.DuplicateName, "by: has %s twice", item)
		}
		g.names = append(g.names, name)
	}
	md, err := bindMetadataKeyword(c, metadataKeyword, samples)
	if err != nil {
		return g, err
	}
	if md == nil {
		return g, errUnknownSamples(c, input).WithHint("Say where their metadata are with metadata:NAME_MD.")
	}
	g.md = *md
	g.roster.node, g.roster.sid, err = c.RosterOf(samples)
	return g, err
}

// declareGroups says that the samples of the call's result are its groups.
func declareGroups(c *bind.Call, of operand) {
	c.SetSamples(func() (bind.Samples, error) {
		former, err := of.tree.Samples(bind.Sid)
		groups := callOf(c, "metadata")
		for _, keyword := range c.Written().Keywords {
			if slices.Contains(groupKeywords, keyword.Name) {
				groups.Keywords = append(groups.Keywords, keyword)
			}
			if keyword.Name == bind.RosterKeyword {
				groups.Args = []syntax.Node{keyword.Value}
			}
		}
		return bind.Samples{Metadata: groups, Roster: groups, Former: former.Superseded()}, err
	})
}

// plan returns the steps that [grouping.find] reads.
func (g grouping) plan() []*plan.Step {
	steps := []*plan.Step{g.roster.plan()}
	for _, name := range g.names {
		steps = append(steps, g.md.lookup(name))
	}
	return steps
}

// sampleGroups is the groups of a roster. They are numbered from 1.
type sampleGroups struct {
	of map[int64]int64
	// values has each group's value under each name, or "" for none, and sizes its number of samples. Group 1 is first.
	values [][]string
	sizes  []int64
	// undescribed is the group of the samples that have none of the names. It is the last, or else one past the last.
	undescribed int64
}

// find runs the planned steps.
func (g grouping) find(r *exec.Run, steps []*plan.Step) (*sampleGroups, error) {
	sids, err := g.roster.sids(r, steps[0])
	if err != nil {
		return nil, err
	}
	values := make([]map[int64]string, len(g.names))
	for i, name := range g.names {
		if values[i], err = g.md.joinedValues(r, name, steps[1+i], "by:"); err != nil {
			return nil, err
		}
	}
	compare := func(a, b int64) int {
		for _, valueOf := range values {
			if order := compareMissingLast(valueOf[a], valueOf[b]); order != 0 {
				return order
			}
		}
		return 0
	}
	slices.SortFunc(sids, compare)
	groups := &sampleGroups{of: make(map[int64]int64, len(sids)), undescribed: 1}
	for i, sid := range sids {
		if i == 0 || compare(sids[i-1], sid) != 0 {
			own := make([]string, len(values))
			for k, valueOf := range values {
				own[k] = valueOf[sid]
			}
			groups.values, groups.sizes = append(groups.values, own), append(groups.sizes, 0)
			if slices.Max(own) != "" {
				groups.undescribed++
			}
		}
		groups.of[sid] = int64(len(groups.sizes))
		groups.sizes[len(groups.sizes)-1]++
	}
	return groups, nil
}

func compareMissingLast(a, b string) int {
	if a == "" || b == "" {
		return -strings.Compare(a, b)
	}
	return strings.Compare(a, b)
}

// groupOf returns a sample's group.
func (s *sampleGroups) groupOf(sid int64) int64 { return cmp.Or(s.of[sid], s.undescribed) }

// size returns how many samples of the roster are in a group.
func (s *sampleGroups) size(group int64) int64 {
	if group > int64(len(s.sizes)) {
		return 0
	}
	return s.sizes[group-1]
}

// groupList is the node that lists the groups' metadata.
type groupList struct{ grouping }

func (groupList) Shape() plan.Shape { return metadataListShape }

func (groupList) CanOrder(order exec.Order) bool { return order.IsRowMajor(metadataListShape.Rank) }

func (n groupList) Plan(plan.Request) *plan.Step {
	step := &plan.Step{Label: "metadata by " + strings.Join(n.names, ", "), Inputs: n.plan()}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		groups, err := n.find(r, step.Inputs)
		if err != nil {
			return exec.Stream{}, err
		}
		var pairs []metadataPair
		for i, values := range groups.values {
			sid, parts := int64(i+1), make([]string, len(values))
			for k, value := range values {
				parts[k] = cmp.Or(value, "NA")
				if value != "" && n.names[k] != nameOfSample {
					pairs = append(pairs, metadataPair{sid, n.names[k], value})
				}
			}
			pairs = append(pairs, metadataPair{sid, nameOfSample, strings.Join(parts, ".")})
		}
		return listPairs(pairs), nil
	}
	return step
}
