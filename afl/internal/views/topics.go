package views

import (
	"context"

	"arrayd/afl/internal/bind"
	"arrayd/internal/sqlerr"
)

type topicReader struct{}

type topicReaders struct {
	m       *Manager
	running map[int64]*topicReader
}

func (*topicReaders) supervise(context.Context, *catalogue) {}

func (*Manager) checkBrokers(c *bind.Call, o *object) error {
	if o.Kafka != "" {
		return c.Errorf(c.Syntax, sqlerr.Unsupported, "this server cannot read from Kafka")
	}
	return nil
}
