package main

import (
	"encoding/pem"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/host"
	"arrayd/internal/brokers"
)

// kafkaFlags are the flags of serve that say which Kafka brokers it may use, and how.
type kafkaFlags struct {
	access      brokers.Access
	authorities string
}

func (f *kafkaFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.access.Allowed, "kafka-brokers", nil, "let streams and sinks use the Kafka brokers at `HOST:PORT,...`, and no others")
	flags.BoolVar(&f.access.TLS, "kafka-tls", false, "connect to the brokers with TLS")
	flags.StringVar(&f.authorities, "kafka-ca", "", "verify the brokers against the certificates in `FILE` (PEM) (default the system's)")
	flags.StringVar(&f.access.Mechanism, "kafka-sasl", "",
		"log in to the brokers by `MECHANISM`: "+strings.Join(brokers.Mechanisms(), ", ")+";\ntakes the password from $"+brokers.PasswordVariable)
	flags.StringVar(&f.access.User, "kafka-user", "", "log in to the brokers as `NAME`")
	cmd.MarkFlagsRequiredTogether("kafka-sasl", "kafka-user")
}

// apply checks the flags, and puts them in a server's configuration.
func (f *kafkaFlags) apply(config *host.Config) error {
	f.access.Mechanism = strings.ToLower(f.access.Mechanism) // Kafka's own settings have it in capitals.
	if f.authorities != "" {
		if !f.access.TLS {
			return usageErrorf("--kafka-ca needs --kafka-tls")
		}
		file, err := os.ReadFile(f.authorities)
		if err != nil {
			return usageErrorf("--kafka-ca: %w", err)
		}
		if f.access.Authorities = certificatesIn(file); f.access.Authorities == "" {
			return usageErrorf("--kafka-ca is %s, which has no certificate in PEM", f.authorities)
		}
	}
	if f.access.Security != (brokers.Security{}) && len(f.access.Allowed) == 0 {
		return usageErrorf("--kafka-tls and --kafka-sasl need --kafka-brokers HOST:PORT,...")
	}
	if err := f.access.Check(); err != nil {
		return usageError{err}
	}
	config.KafkaBrokers, config.KafkaSecurity = f.access.Allowed, f.access.Security
	return nil
}

// certificatesIn returns only the certificates of a PEM file. They are sent to tasks through the bucket, where a
// private key from the same file must not go.
func certificatesIn(file []byte) (certificates string) {
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates += string(pem.EncodeToMemory(block))
		}
	}
	return certificates
}
