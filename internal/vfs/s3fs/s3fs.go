// Package s3fs is a bucket of S3 as a vfs.FS, configured by the keys of Hadoop's S3A.
// vfs.IsObjectStore says how it differs from other file systems.
package s3fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"hq/internal/vfs"
)

const (
	// silence is how long the store may take to start a reply, or to send a few megabytes.
	silence = 2 * time.Minute
	// callsInFlight is how many objects of one tree are copied or deleted at once.
	callsInFlight = 32
)

// An FS is one bucket. It connects on first use, and is safe for concurrent use.
type FS struct {
	name *string
	conf map[string]string

	attempts, pageKeys, partBytes int64
	largestCopy                   int64 // that takes one call
	acl                           types.ObjectCannedACL
	encryption                    types.ServerSideEncryption
	encryptionKey                 *string

	mu     sync.Mutex
	client *s3.Client
}

// New returns a bucket, given the Hadoop configuration.
func New(bucket string, conf map[string]string) (*FS, error) {
	if bucket == "" || strings.ContainsAny(bucket, ":@") {
		return nil, errors.New("the location must name a bucket, and nothing else, after its //")
	}
	f := &FS{name: &bucket, conf: conf, largestCopy: 1 << 30}
	var errs [4]error
	f.attempts, errs[0] = f.number("attempts.maximum", 6, 1, 1000)
	f.pageKeys, errs[1] = f.number("paging.maximum", 1000, 1, 1000)
	f.partBytes, errs[2] = f.number("multipart.size", 8<<20, 5<<20, 1<<30)
	errs[3] = f.chooseProtection()
	return f, errors.Join(errs[:]...)
}

// setting returns fs.s3a.NAME, unless the bucket has its own.
func (f *FS) setting(name string) string {
	return strings.TrimSpace(cmp.Or(f.conf["fs.s3a.bucket."+*f.name+"."+name], f.conf["fs.s3a."+name]))
}

func (f *FS) flag(name string) bool { return strings.EqualFold(f.setting(name), "true") }

// number returns a setting such as "5" or "64M", within bounds.
func (f *FS) number(name string, fallback, least, most int64) (int64, error) {
	n, err := vfs.ParseNumber("fs.s3a."+name, f.setting(name), fallback)
	return min(max(n, least), most), err
}

func (f *FS) chooseProtection() error {
	switch algorithm := cmp.Or(f.setting("encryption.algorithm"), f.setting("server-side-encryption-algorithm")); algorithm {
	case "":
	case "AES256":
		f.encryption = types.ServerSideEncryptionAes256
	case "SSE-KMS":
		f.encryption = types.ServerSideEncryptionAwsKms
		if key := cmp.Or(f.setting("encryption.key"), f.setting("server-side-encryption.key")); key != "" {
			f.encryptionKey = &key
		}
	default:
		return fmt.Errorf("fs.s3a.encryption.algorithm is %s, and only AES256 and SSE-KMS are supported", algorithm)
	}
	name := f.setting("acl.default")
	for _, acl := range f.acl.Values() {
		if strings.EqualFold(strings.ReplaceAll(string(acl), "-", ""), strings.ReplaceAll(name, "-", "")) {
			f.acl = acl
		}
	}
	if name != "" && f.acl == "" {
		return fmt.Errorf("fs.s3a.acl.default is %s, which is not an ACL of objects", name)
	}
	return nil
}

// identity returns the credentials and any region. Only without keys does it ask the SDK, which looks
// in the environment, in ~/.aws and at the instance's metadata.
func (f *FS) identity(ctx context.Context) (aws.CredentialsProvider, string, error) {
	id, secret, providers := f.setting("access.key"), f.setting("secret.key"), f.setting("aws.credentials.provider")
	switch {
	case strings.Contains(providers, "AssumedRole"):
		return nil, "", errors.New("fs.s3a.aws.credentials.provider assumes a role, which is not supported; name the role in an AWS profile")
	case (id == "") != (secret == ""):
		return nil, "", errors.New("set both fs.s3a.access.key and fs.s3a.secret.key, or neither")
	case strings.Contains(providers, "Anonymous") && (id == "" || !strings.Contains(providers, ",")):
		return aws.AnonymousCredentials{}, "", nil
	case id != "":
		return credentials.NewStaticCredentialsProvider(id, secret, f.setting("session.token")), "", nil
	}
	found, err := config.LoadDefaultConfig(ctx)
	if err == nil {
		_, err = found.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, "", fmt.Errorf("no credentials: set fs.s3a.access.key and fs.s3a.secret.key, or AWS's own variables (%w)", err)
	}
	return found.Credentials, found.Region, nil
}

func (f *FS) connect(ctx context.Context) (*s3.Client, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.client != nil {
		return f.client, nil
	}
	identity, region, err := f.identity(ctx)
	if err != nil {
		return nil, err
	}
	options := f.options()
	options.Credentials, options.Region = identity, cmp.Or(f.setting("endpoint.region"), region, "us-east-1")
	if f.setting("endpoint.region") == "" {
		if options.Region, err = f.findRegion(ctx, options); err != nil {
			return nil, err
		}
	}
	f.client = s3.New(options)
	return f.client, nil
}

func (f *FS) options() s3.Options {
	options := s3.Options{
		UsePathStyle: f.flag("path.style.access"),
		// Many other stores reject the checksums that are optional.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost, t.ResponseHeaderTimeout = 256, 256, 256, silence
		}),
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter, o.Backoff = int(f.attempts), ratelimit.None, retry.BackoffDelayerFunc(backOff)
		}),
	}
	// Hadoop's default names the central endpoint, which serves only one region.
	if endpoint := f.setting("endpoint"); endpoint != "" && endpoint != "s3.amazonaws.com" {
		switch secure, _ := strconv.ParseBool(cmp.Or(f.setting("connection.ssl.enabled"), "true")); {
		case strings.Contains(endpoint, "://"):
		case secure:
			endpoint = "https://" + endpoint
		default:
			endpoint = "http://" + endpoint
		}
		options.BaseEndpoint = &endpoint
	}
	if f.flag("requester.pays.enabled") {
		options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
	}
	return options
}

func backOff(attempt int, _ error) (time.Duration, error) {
	pause := 100 * time.Millisecond << min(attempt, 7)
	return pause/2 + rand.N(pause/2), nil
}

// findRegion asks where the bucket is, which S3 tells even when it refuses the call.
func (f *FS) findRegion(ctx context.Context, options s3.Options) (string, error) {
	reply, err := s3.New(options).HeadBucket(ctx, &s3.HeadBucketInput{Bucket: f.name})
	if err == nil {
		return cmp.Or(aws.ToString(reply.BucketRegion), options.Region), nil
	}
	if refused, ok := errors.AsType[*awshttp.ResponseError](err); ok && refused.HTTPStatusCode() != 0 {
		return cmp.Or(refused.Response.Header.Get("X-Amz-Bucket-Region"), options.Region), nil
	}
	return "", err
}

// keyOf returns the name of a location's object, which is "" for the bucket.
func keyOf(loc string) string { return strings.Trim(vfs.Path(loc), "/") }

// do runs work with the client, and names the location in its error.
func (f *FS) do(ctx context.Context, op, loc string, work func(b bucket) error) error {
	client, err := f.connect(ctx)
	if err == nil {
		err = work(bucket{f, client})
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return &fs.PathError{Op: op, Path: loc, Err: meaning(err)}
}

// A bucket is an FS that is connected. Its methods take keys.
type bucket struct {
	*FS
	s3 *s3.Client
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return refused.HTTPStatusCode()
	}
	return 0
}

// meaning makes an error of the SDK match those of package vfs.
func meaning(err error) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	words := strings.TrimSuffix(refusal.ErrorCode()+": "+refusal.ErrorMessage(), ": ")
	switch status := statusOf(err); {
	case refusal.ErrorCode() == "NoSuchBucket": // not a missing directory, which would read as no rows
		return errors.New("there is no such bucket")
	case refusal.ErrorCode() == "NoSuchKey", refusal.ErrorCode() == "NotFound":
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return fmt.Errorf("it was replaced meanwhile, so the %w", fs.ErrNotExist)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w (%s)", fs.ErrPermission, words)
	case status == http.StatusMovedPermanently:
		return errors.New("the bucket is not in the region that fs.s3a.endpoint.region or fs.s3a.endpoint names")
	}
	return errors.New(words)
}
