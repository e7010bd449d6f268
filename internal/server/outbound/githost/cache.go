package githost

import (
	"container/list"
	"net/http"
	"sync"
)

// answer is a whole response. It is never changed.
type answer struct {
	status int
	header http.Header
	body   []byte
}

type answerKey struct {
	account account
	url     string
}

type cachedAnswer struct {
	key    answerKey
	answer *answer
	size   int
}

// answerCache keeps the answers that were used last, up to a number of bytes.
type answerCache struct {
	mutex  sync.Mutex
	room   int
	byKey  map[answerKey]*list.Element
	recent list.List
}

func newAnswerCache(bytes int) *answerCache {
	return &answerCache{room: bytes, byKey: map[answerKey]*list.Element{}}
}

func (c *answerCache) get(key answerKey) *answer {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element := c.byKey[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cachedAnswer).answer
}

func (c *answerCache) put(key answerKey, a *answer) {
	const overhead = 64
	size := overhead + len(key.url) + cap(a.body)
	for name, values := range a.header {
		for _, value := range values {
			size += overhead + len(name) + len(value)
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if old := c.byKey[key]; old != nil {
		c.remove(old)
	}
	c.byKey[key] = c.recent.PushFront(cachedAnswer{key: key, answer: a, size: size})
	c.room -= size
	for c.room < 0 {
		c.remove(c.recent.Back())
	}
}

func (c *answerCache) remove(element *list.Element) {
	cached := c.recent.Remove(element).(cachedAnswer)
	delete(c.byKey, cached.key)
	c.room += cached.size
}
