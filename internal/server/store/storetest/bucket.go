package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

const (
	bucketName = "loam"
	accessKey  = "tester"
	secretKey  = "the-secret-of-a-test"
)

// BucketEnv lets a process use a Bucket, and look for no other credentials.
var BucketEnv = []string{"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_EC2_METADATA_DISABLED=true"}

// weed is the one SeaweedFS that a test binary shares.
var weed struct {
	sync.Mutex
	host   string
	client *minio.Client
	stop   func()
}

// Bucket is a prefix of its own in a bucket of SeaweedFS, on loopback.
type Bucket struct {
	// Host is that of its endpoint.
	Host   string
	prefix string
}

// NewBucket returns an empty one, and puts BucketEnv into this process. The package's TestMain must call Main.
func NewBucket(t testing.TB) Bucket {
	t.Helper()
	testtools.Slow(t, "SeaweedFS")
	weed.Lock()
	defer weed.Unlock()
	if weed.stop == nil {
		startWeed(t)
	}
	return Bucket{Host: weed.host, prefix: strings.ToLower(rand.Text())}
}

// Address is the bucket as --blob-store takes it.
func (b Bucket) Address() string {
	return fmt.Sprintf("s3://%s/%s?endpoint=http://%s&region=us-east-1", bucketName, b.prefix, b.Host)
}

// Objects lists the names of what it holds.
func (b Bucket) Objects(t testing.TB) (names []string) {
	t.Helper()
	options := minio.ListObjectsOptions{Prefix: b.prefix + "/", Recursive: true}
	for object := range weed.client.ListObjectsIter(t.Context(), bucketName, options) {
		require.NoError(t, object.Err)
		names = append(names, object.Key)
	}
	return names
}

// Remove loses an object.
func (b Bucket) Remove(t testing.TB, name string) {
	t.Helper()
	require.NoError(t, weed.client.RemoveObject(t.Context(), bucketName, name, minio.RemoveObjectOptions{}))
}

func startWeed(t testing.TB) {
	dir, err := os.MkdirTemp("", "loam-weed")
	require.NoError(t, err)
	identities := fmt.Sprintf(`{"identities":[{"name":"loam","actions":["Admin"],"credentials":[{"accessKey":%q,"secretKey":%q}]}]}`,
		accessKey, secretKey)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"-c", `"$@" & read -r _; kill -KILL $!; wait; rm -r "$0"`, dir, testtools.Program(t, "weed"), "server", "-dir=.", "-ip=127.0.0.1",
		"-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	flags := []string{
		"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
	}
	ports := freePorts(t, len(flags))
	for i, flag := range flags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	process := exec.Command("/bin/sh", args...)
	process.Dir, process.Env = dir, []string{"HOME=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	// Closing this stops the server and removes its files, which also happens when the tests crash.
	lifeline, err := process.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	weed.stop = func() {
		_ = lifeline.Close()
		_ = process.Wait()
	}
	weed.host = fmt.Sprint("127.0.0.1:", ports[0])
	weed.client, err = minio.New(weed.host, &minio.Options{
		Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = weed.client.MakeBucket(ctx, bucketName, minio.MakeBucketOptions{}) // An earlier attempt may have made it.
		_, err := weed.client.PutObject(ctx, bucketName, "ready", strings.NewReader(strings.Repeat("a", 4096)), 4096, minio.PutObjectOptions{})
		return err == nil
	}, 2*time.Minute, 100*time.Millisecond, "SeaweedFS did not come up")
	for _, variable := range BucketEnv {
		name, value, _ := strings.Cut(variable, "=")
		require.NoError(t, os.Setenv(name, value))
	}
}

func freePorts(t testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
