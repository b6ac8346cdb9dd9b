package views

import (
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// setter reads the value of an option.
type setter func(*bind.Call, syntax.Keyword) error

// setOptions reads options, and returns the names of those given.
func setOptions(c *bind.Call, options []syntax.Keyword, setters map[string]setter) (map[string]bool, error) {
	given := map[string]bool{}
	for _, option := range options {
		set, names := setters[option.Name], slices.Sorted(maps.Keys(setters))
		switch {
		case set == nil:
			return nil, errOption(c, option, "is not an option here").WithHint("The options are " + strings.Join(names, ", ") + ".")
		case given[option.Name]:
			return nil, errOption(c, option, "is given twice")
		}
		if err := set(c, option); err != nil {
			return nil, err
		}
		given[option.Name] = true
	}
	return given, nil
}

func errOption(c *bind.Call, option syntax.Keyword, format string, args ...any) *sqlerr.Error {
	return sqlerr.At(option.At, sqlerr.BadArgument, "%s: %s "+format, append([]any{c.Syntax.Name, option.Name}, args...)...)
}

func errOptions(c *bind.Call, format string, args ...any) *sqlerr.Error {
	return c.Errorf(c.Syntax, sqlerr.BadArgument, format, args...)
}

// bindDuration evaluates an integer of milliseconds, or a string such as '5 min'.
func bindDuration(c *bind.Call, n syntax.Node) (int64, error) {
	e, err := c.Expr(plan.Shape{}, n, array.Int64)
	switch {
	case err != nil || c.Describing():
		return 1, err
	case e.Type().IsInteger():
		return c.Int(n)
	case e.Type() != array.String:
		return 0, c.Errorf(n, sqlerr.BadArgument, "expected a duration, such as '5 min' or 300000; got %s", bind.Excerpt(n))
	}
	text, err := c.Text(n)
	if err != nil {
		return 0, err
	}
	return expr.ParseDuration(text)
}

// duration returns the setter of an option that takes a duration of no less than least, or one of the given words.
func duration(to *int64, least int64, words map[string]int64) setter {
	return func(c *bind.Call, option syntax.Keyword) (err error) {
		if value, ok := words[wordOf(option.Value)]; ok {
			*to = value
			return nil
		}
		if *to, err = bindDuration(c, option.Value); err == nil && (*to < least || *to > panes.Limit) {
			return errOption(c, option, "must be from %d to %d ms; got %d", least, int64(panes.Limit), *to)
		}
		return err
	}
}

var off = map[string]int64{"off": 0}

// wordOf returns a string or a name in lower case, or "".
func wordOf(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Literal:
		return strings.ToLower(n.Value.Text)
	case *syntax.Name:
		return strings.ToLower(n.Name)
	}
	return ""
}

func oneOf(to *string, words ...string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		if *to = wordOf(option.Value); !slices.Contains(words, *to) {
			return errOption(c, option, "must be one of '%s'; got %s", strings.Join(words, "', '"), bind.Excerpt(option.Value))
		}
		return nil
	}
}

func flag(to *bool) setter {
	return func(c *bind.Call, option syntax.Keyword) (err error) {
		*to, err = c.Flag(option.Value)
		return err
	}
}

func text(to *string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		literal, ok := option.Value.(*syntax.Literal)
		if !ok || literal.Value.Text == "" {
			return errOption(c, option, "must be a string; got %s", bind.Excerpt(option.Value))
		}
		*to = literal.Value.Text
		return nil
	}
}

func columnName(to *string) setter {
	return func(c *bind.Call, option syntax.Keyword) error {
		name, ok := option.Value.(*syntax.Name)
		if !ok {
			return errOption(c, option, "must be the name of an attribute, without quotes; got %s", bind.Excerpt(option.Value))
		}
		*to = name.Name
		return nil
	}
}

// checkNeeds takes the names of options in pairs, and fails if the first of a pair is given without the second.
func checkNeeds(c *bind.Call, given map[string]bool, pairs ...string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if given[pair[0]] && !given[pair[1]] {
			return errOptions(c, "%s needs %s too", pair[0], pair[1])
		}
	}
	return nil
}
