package testcluster

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

const (
	accessKey  = "arrayd"
	bucketName = "arrays"
	region     = "us-east-1"
)

// Endpoint returns the S3 server's URL.
func (c *Cluster) Endpoint() string { return "http://" + loopback + ":" + c.s3Port }

// BucketURL returns what --bucket takes.
func (c *Cluster) BucketURL() string { return BucketURLAt(c.Endpoint(), "") }

// BucketURLAt returns what --bucket takes to reach a prefix of the bucket at an endpoint, which may be a proxy's.
func BucketURLAt(endpoint, prefix string) string {
	return "s3://" + path.Join(bucketName, prefix) + "?" + url.Values{"endpoint": {endpoint}, "use_path_style": {"true"}, "region": {region}}.Encode()
}

// StartS3 is [Cluster.Start] without Spark.
func (c *Cluster) StartS3(ctx context.Context) error {
	s3, err := c.launchS3()
	if err != nil {
		return err
	}
	return s3.Await(ctx, func() error { return c.createBucket(ctx) })
}

func (c *Cluster) launchS3() (*Process, error) {
	if err := os.Mkdir(c.path("s3"), 0o700); err != nil {
		return nil, err
	}
	args := []string{
		"server", "-dir=" + c.path("s3"), "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=256MiB",
		"-s3", "-s3.port=" + c.s3Port, "-s3.port.iceberg=0",
	}
	for _, port := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+port+"="+c.FreePort())
	}
	return c.Launch("s3", c.programs.weed, args...)
}

// removeS3Sockets deletes the sockets that SeaweedFS makes in /tmp, whatever TMPDIR says.
func (c *Cluster) removeS3Sockets() {
	for _, port := range c.ports {
		sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
	}
}

func (c *Cluster) s3Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: aws.String(c.Endpoint()),
		UsePathStyle: true,
		Region:       region,
		Credentials:  credentials.NewStaticCredentialsProvider(accessKey, c.secret, ""),
	})
}

// Bucket opens the bucket.
func (c *Cluster) Bucket(ctx context.Context) (*blob.Bucket, error) {
	return s3blob.OpenBucket(ctx, c.s3Client(), bucketName, nil)
}

// createBucket also writes an object, since the server answers before it has anywhere to put one.
func (c *Cluster) createBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_, err := c.s3Client().CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(bucketName)})
	if err != nil && !errors.As(err, new(*types.BucketAlreadyOwnedByYou)) && !errors.As(err, new(*types.BucketAlreadyExists)) {
		return err
	}
	bucket, err := c.Bucket(ctx)
	if err != nil {
		return err
	}
	defer bucket.Close()
	const probe = "probe"
	if err := bucket.WriteAll(ctx, probe, make([]byte, 1<<16), nil); err != nil {
		return err
	}
	return bucket.Delete(ctx, probe)
}
