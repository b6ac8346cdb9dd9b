package catalogue

import (
	"encoding/json"

	"arrayd/afl/internal/pipeline/syntax"
)

// GobEncode lets a definition go to a cluster's task, in its stored form.
func (o *Object) GobEncode() ([]byte, error) { return json.Marshal(o) }

// GobDecode is the inverse of [Object.GobEncode].
func (o *Object) GobDecode(encoded []byte) error {
	if err := json.Unmarshal(encoded, o); err != nil {
		return err
	}
	return o.parse()
}

// parse sets the levels of a definition that has been decoded.
func (o *Object) parse() error {
	if o.Kind == Stream {
		return nil
	}
	tree, err := syntax.ParseExpression(o.Text)
	if err == nil {
		o.Levels = syntax.Descend(tree, o.Path)
	}
	return err
}
