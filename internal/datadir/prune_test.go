package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestPruneKeepsTheNewestWithinEachBound(t *testing.T) {
	now := time.Now()
	for keep, want := range map[Keep]string{
		{Entries: 9}:            "abc",
		{Entries: 2}:            "ab",
		{Entries: 9, Bytes: 25}: "ab",
		{Entries: 9, Since: now.Add(-time.Minute)}: "a",
	} {
		folder := t.TempDir()
		for age, name := range []string{"a", "b", "c"} {
			path := filepath.Join(folder, name)
			if err := errors.Join(WritePrivate(path, make([]byte, 10)), os.Chtimes(path, now, now.Add(-time.Duration(age)*time.Hour))); err != nil {
				t.Fatal(err)
			}
		}
		err, got := Prune(folder, keep), ""
		left, _ := os.ReadDir(folder)
		for _, entry := range left {
			got += entry.Name()
		}
		if got != want || err != nil {
			t.Errorf("%+v: kept %q, %v", keep, got, err)
		}
	}
}
