package main

import "math/bits"

// twister is MT19937 (Matsumoto and Nishimura, 1998), seeded and drawn from as Python's random module does it.
// The trace is mostly studied in Python, and with this a seed picks the same jobs there as here.
type twister struct {
	state [stateWords]uint32
	next  int
}

const stateWords = 624

func newTwister(seed uint32) *twister {
	t := &twister{}
	s := &t.state
	spread := func(word uint32) uint32 { return word ^ word>>30 }
	s[0] = 19650218
	for i := 1; i < stateWords; i++ {
		s[i] = 1812433253*spread(s[i-1]) + uint32(i)
	}
	i := 1
	for round := range 2*stateWords - 1 {
		if round < stateWords {
			s[i] = (s[i] ^ spread(s[i-1])*1664525) + seed
		} else {
			s[i] = (s[i] ^ spread(s[i-1])*1566083941) - uint32(i)
		}
		i++
		if i == stateWords {
			s[0], i = s[stateWords-1], 1
		}
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) word() uint32 {
	s, i := &t.state, t.next
	t.next = (i + 1) % stateWords
	joined := s[i]&(1<<31) | s[t.next]&(1<<31-1)
	s[i] = s[(i+397)%stateWords] ^ joined>>1 ^ (joined&1)*0x9908b0df
	word := s[i] ^ s[i]>>11
	word ^= word << 7 & 0x9d2c5680
	word ^= word << 15 & 0xefc60000
	return word ^ word>>18
}

// below draws a number from 0 to limit-1.
func (t *twister) below(limit int) int {
	for {
		if drawn := int(t.word() >> (32 - bits.Len(uint(limit)))); drawn < limit {
			return drawn
		}
	}
}

func shuffle[T any](t *twister, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := t.below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
