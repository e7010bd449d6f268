package store

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // S3 checks an upload by it.
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/loam-iac/loam/internal/server/model"
)

// bucket is a shelf in an S3 bucket, on which each part is one object that is written once.
type bucket struct {
	// address is how contents name it: s3://name/prefix, whatever its endpoint.
	address      string
	name, prefix string
	client       minio.Core
	failures     *Failures
}

// bucketPatience is how long one part may take, with its retries.
const bucketPatience = 30 * time.Second

func (b *bucket) folderOf(c *content) string { return path.Join(b.prefix, c.Folder, c.ID) + "/" }

func (b *bucket) objectOf(c *content, number int64) string {
	return b.folderOf(c) + strconv.FormatInt(number, 10)
}

func (b *bucket) put(ctx context.Context, c *content, number int64, sealed []byte) error {
	sum := md5.Sum(sealed) //nolint:gosec // See the import.
	return b.ask(ctx, "writing", b.objectOf(c, number), func(ctx context.Context, object string) error {
		_, err := b.client.PutObject(ctx, b.name, object, bytes.NewReader(sealed), int64(len(sealed)),
			base64.StdEncoding.EncodeToString(sum[:]), "", minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

func (b *bucket) get(ctx context.Context, c *content, number int64) (sealed []byte, err error) {
	err = b.ask(ctx, "reading", b.objectOf(c, number), func(ctx context.Context, object string) error {
		body, _, _, err := b.client.GetObject(ctx, b.name, object, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		sealed, err = io.ReadAll(io.LimitReader(body, 2*partSize))
		return err
	})
	return sealed, err
}

// remove lists the parts, as the row of an upload that was cut off does not count them.
func (b *bucket) remove(ctx context.Context, c *content) error {
	var objects []string
	err := b.ask(ctx, "listing", b.folderOf(c), func(ctx context.Context, folder string) error {
		for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: folder, Recursive: true}) {
			if object.Err != nil {
				return object.Err
			}
			objects = append(objects, object.Key)
		}
		return ctx.Err()
	})
	for i := 0; i < len(objects) && err == nil; i++ {
		err = b.ask(ctx, "removing", objects[i], func(ctx context.Context, object string) error {
			return b.client.RemoveObject(ctx, b.name, object, minio.RemoveObjectOptions{})
		})
	}
	return err
}

// ask bounds a request, counts its failure, and says where that was.
func (b *bucket) ask(ctx context.Context, doing, object string, request func(ctx context.Context, object string) error) error {
	bounded, cancel := context.WithTimeout(ctx, bucketPatience)
	defer cancel()
	err := request(bounded, object)
	if err == nil || ctx.Err() != nil {
		return err
	}
	b.failures.Bucket.Add(1)
	switch answer := minio.ToErrorResponse(err); {
	case answer.Code == minio.NoSuchKey:
		err = errNoPart
	case answer.StatusCode == http.StatusInsufficientStorage, answer.Code == "QuotaExceeded", answer.Code == "XMinioAdminBucketQuotaExceeded":
		b.failures.BucketFull.Add(1)
		err = fmt.Errorf("%w: %w", model.ErrStorageFull, err)
	default:
		err = fmt.Errorf("%w: %w", model.ErrBucket, err)
	}
	return fmt.Errorf("%s s3://%s/%s: %w", doing, b.name, object, err)
}

// try writes, reads and removes an object.
func (b *bucket) try(ctx context.Context, folder string) error {
	trial := &content{ID: model.NewID("trial"), Folder: folder}
	if err := b.put(ctx, trial, 0, []byte("loam")); err != nil {
		return err
	}
	if _, err := b.get(ctx, trial, 0); err != nil {
		return err
	}
	return b.remove(ctx, trial)
}
