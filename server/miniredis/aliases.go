package miniredis

// IncrByFloat is [RedisDB.Incrfloat].
func (m *Miniredis) IncrByFloat(k string, delta float64) (float64, error) {
	return m.Incrfloat(k, delta)
}

// RPush is [RedisDB.Push].
func (m *Miniredis) RPush(k string, v ...string) (int, error) { return m.Push(k, v...) }

// RPop is [RedisDB.Pop].
func (m *Miniredis) RPop(k string) (string, error) { return m.Pop(k) }

// SAdd is [RedisDB.SetAdd].
func (m *Miniredis) SAdd(k string, elems ...string) (int, error) { return m.SetAdd(k, elems...) }

// SMembers is [RedisDB.Members].
func (m *Miniredis) SMembers(k string) ([]string, error) { return m.Members(k) }

// SIsMember is [RedisDB.IsMember].
func (m *Miniredis) SIsMember(k, v string) (bool, error) { return m.IsMember(k, v) }

// HIncrBy is [RedisDB.HIncr].
func (m *Miniredis) HIncrBy(k, f string, delta int) (int, error) { return m.HIncr(k, f, delta) }

// HIncrByFloat is [RedisDB.HIncrfloat].
func (m *Miniredis) HIncrByFloat(k, f string, delta float64) (float64, error) {
	return m.HIncrfloat(k, f, delta)
}

// PfAdd is [RedisDB.HllAdd].
func (m *Miniredis) PfAdd(k string, elems ...string) (int, error) { return m.HllAdd(k, elems...) }

// PfCount is [RedisDB.HllCount].
func (m *Miniredis) PfCount(keys ...string) (int, error) { return m.HllCount(keys...) }

// PfMerge is [RedisDB.HllMerge].
func (m *Miniredis) PfMerge(destKey string, sourceKeys ...string) error {
	return m.HllMerge(destKey, sourceKeys...)
}
