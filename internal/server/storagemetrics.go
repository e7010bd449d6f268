package server

import (
	"syscall"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loam-iac/loam/internal/server/control/session"
)

// storageCollector asks neither the database nor a bucket, so it still answers when they do not.
type storageCollector struct {
	service *session.Service
	dataDir string
}

var (
	diskFreeMetric = prometheus.NewDesc("loam_server_disk_free_bytes", "Room left on the disk of the data directory.", nil, nil)
	diskSizeMetric = prometheus.NewDesc("loam_server_disk_size_bytes", "The size of that disk.", nil, nil)
	fullMetric     = prometheus.NewDesc("loam_server_storage_full_total", "Writes that failed for lack of room.", []string{"store"}, nil)
	bucketMetric   = prometheus.NewDesc("loam_server_bucket_failures_total", "Requests to a bucket that failed for good.", nil, nil)
	storedMetric   = prometheus.NewDesc("loam_server_blob_bytes", "What compressed blobs took at the last sweep.", []string{"store"}, nil)
	toMoveMetric   = prometheus.NewDesc("loam_server_blobs_to_move", "Blobs that were not yet in their store at the last sweep.", nil, nil)
)

func (storageCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{diskFreeMetric, diskSizeMetric, fullMetric, bucketMetric, storedMetric, toMoveMetric} {
		descriptions <- description
	}
}

func (c storageCollector) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	counter := func(description *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(value), labels...)
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(c.dataDir, &disk); err == nil {
		gauge(diskFreeMetric, float64(disk.Bavail)*float64(disk.Bsize))
		gauge(diskSizeMetric, float64(disk.Blocks)*float64(disk.Bsize))
	}
	failures := &c.service.Store.Failures
	counter(fullMetric, failures.DatabaseFull.Load(), "database")
	counter(fullMetric, failures.BucketFull.Load(), "bucket")
	counter(bucketMetric, failures.Bucket.Load())
	if usage := c.service.Usage.Load(); usage != nil {
		gauge(storedMetric, float64(usage.InDatabase), "database")
		gauge(storedMetric, float64(usage.InBuckets), "bucket")
		gauge(toMoveMetric, float64(usage.ToMove))
	}
}
