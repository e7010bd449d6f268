# Prometheus loads this file as it is.
groups:
  - name: loam-storage
    rules:
      - alert: LoamStorageFull
        expr: increase(loam_server_storage_full_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: loam's {{ $labels.store }} has no room, so no state can be saved.
          description: Agents keep their state until it can be. Make room, and delete no agent's volume meanwhile.
      - alert: LoamDiskAlmostFull
        expr: loam_server_disk_free_bytes / loam_server_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Less than a tenth of the disk of loam's data directory is free.
          description: Grow the volume, set --retention or --history-retention, or move the blobs to a bucket.
      - alert: LoamBucketFailing
        expr: increase(loam_server_bucket_failures_total[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Requests to loam's bucket keep failing, so runs cannot read or save their state.
          description: The server's log has the bucket's answers.
