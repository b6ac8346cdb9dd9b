package server

import (
	"context"
	"slices"
	"strconv"

	"arrayd/array"
	"arrayd/internal/formats/pgvalue"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// settingCall is one call of current_setting or set_config. Its arguments are constants or parameters.
type settingCall struct {
	column string
	sets   bool
	args   []lex.Token
}

// prepareSettingCalls reads the form of SELECT that stands in for SET where a driver wants to pass parameters.
// The server runs it, since the engine's functions change nothing. For any other statement it returns nil.
//
//	SELECT {current_setting(name) | set_config(name, value, is_local)} [AS column], ...
func (s *pgSession) prepareSettingCalls(src source, oids []pgvalue.OID) (*statement, error) {
	c := newCommand(src, nil)
	if !c.accept("select") {
		return nil, nil
	}
	var calls []settingCall
	c.list(func() { calls = append(calls, c.settingCall()) })
	if isWhole := c.err == nil && c.token.Kind == lex.EOF; !isWhole || !slices.ContainsFunc(calls, func(call settingCall) bool { return call.sets }) {
		return nil, nil
	}
	var names []string
	mostParam := 0
	for _, call := range calls {
		names = append(names, call.column)
		for _, arg := range call.args {
			mostParam = max(mostParam, paramNumber(arg))
		}
	}
	declared, err := declareParams(oids)
	columns := textColumns(names...)
	return &statement{
		source: src, columns: columns, params: completeParams(declared, make([]array.Type, mostParam)),
		run: func(_ context.Context, params []array.Value) (_ result, err error) {
			row := make([]any, len(calls))
			for i, call := range calls {
				if row[i], err = s.callSetting(call, params); err != nil {
					return nil, err
				}
			}
			return table(columns, [][]any{row}), nil
		},
	}, err
}

func (c *command) settingCall() settingCall {
	if c.accept("pg_catalog") {
		c.expect(".")
	}
	call, arity := settingCall{column: "current_setting"}, 1
	if c.accept("set_config") {
		call, arity = settingCall{column: "set_config", sets: true}, 3
	} else {
		c.expect("current_setting")
	}
	c.optionalList(func() {
		if c.token.Kind != lex.String && paramNumber(c.token) == 0 && !c.token.Is("true") && !c.token.Is("false") {
			c.unexpected("a constant")
		}
		call.args = append(call.args, c.next())
	})
	if len(call.args) != arity {
		c.unexpected("other arguments")
	}
	if c.accept("as") {
		call.column = c.foldedName()
	}
	return call
}

// paramNumber returns the n of $n, which is at most 255, or 0 for any other token.
func paramNumber(token lex.Token) int {
	if token.Kind != lex.Param {
		return 0
	}
	n, _ := strconv.ParseUint(token.Text[1:], 10, 8)
	return int(n)
}

func (s *pgSession) callSetting(call settingCall, params []array.Value) (string, error) {
	args := make([]string, len(call.args))
	for i, arg := range call.args {
		switch n := paramNumber(arg); {
		case n == 0:
			args[i] = arg.Text
		case params[n-1].Null != 0:
			return "", sqlerr.New(sqlerr.BadArgument, "parameter $%d cannot be null", n)
		case params[n-1].Type == array.String:
			args[i] = params[n-1].Text
		default:
			args[i] = params[n-1].String()
		}
	}
	setting, err := findSetting(args[0])
	if err != nil {
		return "", err
	}
	if call.sets {
		local, err := checkBool(args[2])
		if err != nil {
			return "", err
		}
		if err := s.set(setting, args[1], local == "on"); err != nil {
			return "", err
		}
	}
	return s.show(setting), nil
}
