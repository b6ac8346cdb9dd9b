package description

import (
	"encoding/json"

	"arrayd/array"
)

// Coords is [array.Coords] that is sent with its values in one list. Times are seconds, and floats are exact as doubles.
type Coords array.Coords

// sentCoords has a pointer to either list of values.
type sentCoords struct {
	Type     Type   `json:"type"`
	Calendar string `json:"calendar,omitempty"`
	Values   any    `json:"values,omitempty"`
}

func (c *Coords) sent() sentCoords {
	s := sentCoords{Type: Type(c.Type), Calendar: c.Calendar, Values: &c.Ints}
	if c.Type.Kind() == array.FloatKind {
		s.Values = &c.Floats
	}
	return s
}

// MarshalJSON implements [json.Marshaler].
func (c *Coords) MarshalJSON() ([]byte, error) {
	s := c.sent()
	if (*array.Coords)(c).Len() == 0 {
		s.Values = []int64{}
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads the text twice, since the type says what the values are.
func (c *Coords) UnmarshalJSON(text []byte) error {
	head := sentCoords{Values: new(json.RawMessage)}
	if err := json.Unmarshal(text, &head); err != nil {
		return err
	}
	*c = Coords{Type: array.Type(head.Type), Calendar: head.Calendar}
	whole := c.sent()
	return json.Unmarshal(text, &whole)
}
