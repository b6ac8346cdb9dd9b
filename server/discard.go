package server

import "context"

// DISCARD {ALL | PLANS | SEQUENCES | TEMP | TEMPORARY}
func (s *pgSession) parseDiscard(c *command) *statement {
	// Pools send the others too. A session keeps no plans, sequences or temporary arrays.
	if c.accept("plans", "sequences", "temp", "temporary") {
		return noAction("DISCARD")
	}
	c.expect("all")
	return action("DISCARD ALL", func(context.Context) error {
		if err := s.refuseInRealTransaction("DISCARD ALL"); err != nil {
			return err
		}
		s.closeAllPortals()
		clear(s.statements)
		s.settings.resetAll()
		return nil
	})
}

// parseUnlisten serves connection pools. Nothing can be listened to.
func parseUnlisten(c *command) *statement {
	if !c.accept("*") {
		c.name()
	}
	return noAction("UNLISTEN")
}
