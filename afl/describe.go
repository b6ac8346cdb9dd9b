package afl

import (
	"context"

	"arrayd/afl/internal/operators/general"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/sql/lower"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/description"
	"arrayd/internal/lex"
)

func init() {
	description.OfQuery = func(ctx context.Context, engine any, text string) (description.Description, error) {
		return engine.(*Engine).describe(ctx, text, syntax.Parse)
	}
	description.OfSchema = func(ctx context.Context, engine any, text string) (description.Description, error) {
		return engine.(*Engine).describe(ctx, text, syntax.ParseExpression)
	}
	description.NameOf = func(engine any, table lex.Token) (string, error) { return engine.(*Engine).nameOf(table) }
}

// describe binds a text against the latest commit, and reads no cells but those that place a gene. It drops
// the notices, which the query gives again when it runs, but in strict mode it fails as the query would.
func (e *Engine) describe(ctx context.Context, text string, parse func(string) (syntax.Node, error)) (d description.Description, err error) {
	subject, err := parse(text)
	if err != nil {
		return d, err
	}
	_, err = e.start(ctx, "DESCRIBE "+text, func(result *Result) (err error) {
		snapshot := e.data.Snapshot()
		defer snapshot.Release()
		d, err = general.Describe(result.run, bind.New(e.environment(result.run.Context(), snapshot, &result.notices), nil), subject)
		return err
	})
	return d, err
}

func (e *Engine) nameOf(table lex.Token) (string, error) {
	snapshot := e.data.Snapshot()
	defer snapshot.Release()
	name := ast.Name{Text: table.Text, Quoted: table.Kind == lex.QuotedName, At: ast.At(table.Pos)}
	return lower.ArrayName(bind.New(e.environment(context.Background(), snapshot, nil), nil), name)
}
