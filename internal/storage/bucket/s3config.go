package bucket

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// urlOptions reads the options of an s3:// URL, and keeps the first bad value's error.
type urlOptions struct {
	url.Values
	err error
}

func (o *urlOptions) boolean(name string) bool {
	value, err := strconv.ParseBool(cmp.Or(o.Get(name), "false"))
	if err != nil {
		o.err = cmp.Or(o.err, fmt.Errorf("%s is %q; expected true or false", name, o.Get(name)))
	}
	return value
}

// choice returns what an option's value stands for, in any letter case, or the zero T if the option is not given.
func choice[T any](o *urlOptions, name string, choices map[string]T) T {
	value, isKnown := choices[strings.ToLower(o.Get(name))]
	if !isKnown && o.Get(name) != "" {
		o.err = cmp.Or(o.err, fmt.Errorf("%s is %q; expected one of %q", name, o.Get(name), slices.Sorted(maps.Keys(choices))))
	}
	return value
}

func (o *urlOptions) encryption() types.ServerSideEncryption {
	choices := map[string]types.ServerSideEncryption{}
	for _, encryption := range types.ServerSideEncryptionAes256.Values() {
		choices[strings.ToLower(string(encryption))] = encryption
	}
	return choice(o, "ssetype", choices)
}

// apply sets what the URL says of all of Amazon's services. The rest comes from the environment and the profile.
func (o *urlOptions) apply(to *config.LoadOptions) error {
	to.Region, to.SharedConfigProfile = o.Get("region"), o.Get("profile")
	if o.boolean("dualstack") {
		to.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	if o.boolean("fips") {
		to.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	to.RequestChecksumCalculation = choice(o, "request_checksum_calculation", map[string]aws.RequestChecksumCalculation{
		"when_supported": aws.RequestChecksumCalculationWhenSupported, "when_required": aws.RequestChecksumCalculationWhenRequired,
	})
	to.ResponseChecksumValidation = choice(o, "response_checksum_validation", map[string]aws.ResponseChecksumValidation{
		"when_supported": aws.ResponseChecksumValidationWhenSupported, "when_required": aws.ResponseChecksumValidationWhenRequired,
	})
	return o.err
}

func newS3Client(ctx context.Context, options *urlOptions) (*s3.Client, error) {
	settings, err := config.LoadDefaultConfig(ctx, options.apply)
	if err != nil {
		return nil, err
	}
	if settings.Retryer, err = newRetryer(ctx, settings.ConfigSources); err != nil {
		return nil, err
	}
	if role := options.Get("role"); options.Has("role") {
		if !strings.HasPrefix(role, "arn:") {
			return nil, fmt.Errorf("role is %q; expected an ARN, which starts with arn", role)
		}
		settings.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), role))
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle, o.UseAccelerate = options.boolean("use_path_style"), options.boolean("accelerate")
		if endpoint := options.Get("endpoint"); endpoint != "" {
			// The other two choose among Amazon's own addresses, and the SDK refuses them beside one that is given.
			o.BaseEndpoint = &endpoint
			o.EndpointOptions.UseFIPSEndpoint, o.EndpointOptions.UseDualStackEndpoint = aws.FIPSEndpointStateDisabled, aws.DualStackEndpointStateDisabled
		}
		o.DisableLogOutputChecksumValidationSkipped = true // what is read has checksums of its own
		o.APIOptions = append(o.APIOptions, abortCancelledUploads)
	})
	return client, options.err
}
