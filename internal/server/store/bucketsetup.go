package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// openBuckets reads the addresses, and asks no bucket anything yet.
func (s *Store) openBuckets(options Options) error {
	s.buckets = map[string]*bucket{}
	if options.BlobStore != "" {
		b, err := openBucket(options.BlobStore, &s.Failures)
		if err != nil {
			return fmt.Errorf("--blob-store %w", err)
		}
		s.buckets[b.address] = b
		s.target = b.address
	}
	if options.PreviousBlobStore != "" {
		b, err := openBucket(options.PreviousBlobStore, &s.Failures)
		if err != nil {
			return fmt.Errorf("--previous-blob-store %w", err)
		}
		if b.address == s.target {
			return fmt.Errorf("--blob-store and --previous-blob-store are both %s; to move to another endpoint, choose another prefix", b.address)
		}
		s.buckets[b.address] = b
	}
	return nil
}

// openBucket quotes no part of an address that may hold a secret.
func openBucket(address string, failures *Failures) (*bucket, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "s3" || s3utils.CheckValidBucketName(parsed.Host) != nil {
		return nil, errors.New("must be s3://BUCKET or s3://BUCKET/PREFIX, and may end in ?endpoint=https://HOST&region=REGION")
	}
	if parsed.User != nil {
		return nil, errors.New("takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	settings, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, errors.New("has settings that cannot be read; join them with &")
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("has the setting %.40q; it takes endpoint and region", name)
		}
	}
	given := cmp.Or(settings.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(strings.TrimSuffix(given, "/"))
	if err != nil || (endpoint.Scheme != "https" && endpoint.Scheme != "http") || endpoint.Path != "" || endpoint.User != nil {
		return nil, errors.New("needs an endpoint such as https://HOST or http://HOST:PORT")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: awsCredentials(), Secure: endpoint.Scheme == "https", MaxRetries: 3,
		Region: cmp.Or(settings.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	if err != nil {
		return nil, fmt.Errorf("has an endpoint that cannot be used: %w", err)
	}
	prefix := strings.Trim(path.Clean("/"+parsed.Path), "/")
	return &bucket{
		address: "s3://" + path.Join(parsed.Host, prefix), name: parsed.Host, prefix: prefix, client: minio.Core{Client: client},
		failures: failures,
	}, nil
}

// awsCredentials takes the first of: the variables, the shared file, a web identity, the container's role and the machine's.
func awsCredentials() *credentials.Credentials {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	hasRole := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if hasRole || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(providers)
}

// checkBuckets refuses to serve from the wrong place. A bucket in use that merely does not answer keeps no server from starting.
func (s *Store) checkBuckets(ctx context.Context) error {
	samples, err := s.sampleBuckets(ctx)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		from, err := s.shelfOf(sample)
		if err != nil {
			return err
		}
		_, err = from.get(ctx, sample, 0)
		answer, _ := errors.AsType[minio.ErrorResponse](err)
		if errors.Is(err, errNoPart) || answer.Code == minio.NoSuchBucket {
			return fmt.Errorf("%s lacks the data that this database has put there; check its endpoint: %w", sample.Bucket, err)
		}
		if answer.StatusCode == http.StatusForbidden {
			return fmt.Errorf("%s refuses this server; check its AWS credentials: %w", sample.Bucket, err)
		}
		if err != nil {
			s.log.Error("A bucket does not answer, so its states and configurations cannot be read", "error", err)
		}
	}
	if s.target == "" || slices.ContainsFunc(samples, func(c *content) bool { return c.Bucket == s.target }) {
		return nil
	}
	return s.tryTarget(ctx, s.keys.folder)
}

func (s *Store) tryTarget(ctx context.Context, folder string) error {
	if err := s.buckets[s.target].try(ctx, folder); err != nil {
		return fmt.Errorf("--blob-store cannot be used; check that the bucket exists, and the AWS credentials: %w", err)
	}
	return nil
}

// sampleBuckets returns a content from each bucket that holds one which is in use.
func (s *Store) sampleBuckets(ctx context.Context) (samples []*content, err error) {
	err = s.View(ctx, func(tx *Tx) error {
		for last := ""; ; {
			next, err := contents.first(tx, where("bucket > ? AND size > 0", last).and(inUse).by("bucket"))
			if err != nil || next == nil {
				return err
			}
			samples = append(samples, next)
			last = next.Bucket
		}
	})
	return samples, err
}
