package main

import "testing"

func TestServeChecksKafkaFlags(t *testing.T) {
	d := newDesk(t)
	d.certify("ours")
	const broker, user = "--kafka-brokers=127.0.0.1:9092", "--kafka-user=reader"
	t.Setenv("ARRAYD_KAFKA_PASSWORD", "")
	d.refuses(2, "need --kafka-brokers", "serve", "--kafka-tls")
	d.refuses(2, "kafka-user", "serve", broker, "--kafka-sasl", "plain")
	d.refuses(2, "needs the password in $ARRAYD_KAFKA_PASSWORD", "serve", broker, user, "--kafka-sasl", "plain")
	d.refuses(2, "--kafka-ca needs --kafka-tls", "serve", broker, "--kafka-ca", "ours.pem")
	d.refuses(2, "has no certificate", "serve", broker, "--kafka-tls", "--kafka-ca", "ours.key")
	t.Setenv("ARRAYD_KAFKA_PASSWORD", "secret")
	d.refuses(2, "expected one of plain, scram-sha-256, scram-sha-512", "serve", broker, user, "--kafka-sasl", "gssapi")
	d.refuses(2, "needs --kafka-tls", "serve", "--kafka-brokers=kafka.invalid:9092", user, "--kafka-sasl", "plain")
}
