package pagesize

import "testing"

func TestPagesHoldAnItemAndLeaveLittleOver(t *testing.T) {
	for want := 1; want <= 2*Max; want += want/4 + 1 {
		for item := 1; item <= Max; item += item/50 + 1 {
			size := For(want, item)
			if size < item || size > Max || size > max(2*want, item, 256) || want > 256 && 4*item <= min(want, Max) && size%item > size/6 {
				t.Fatalf("a page of about %d for items of %d is %d", want, item, size)
			}
		}
	}
}
