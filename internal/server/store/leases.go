package store

import "time"

// TakeLease takes or renews a lease on some work, unless another holder has one that has not expired.
func (tx *Tx) TakeLease(id, holder string, now, until time.Time) (bool, error) {
	taken, err := tx.run(`INSERT INTO leases (id, holder, expires_at) VALUES (?, ?, ?) ON CONFLICT (id)
DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at WHERE leases.holder = excluded.holder OR leases.expires_at < ?`,
		id, holder, until, now)
	return taken == 1, err
}

// EndLease gives a lease up, if the holder still has it.
func (tx *Tx) EndLease(id, holder string) error {
	_, err := tx.run("DELETE FROM leases WHERE id = ? AND holder = ?", id, holder)
	return err
}
