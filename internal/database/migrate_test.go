package database

import (
	"errors"
	"path/filepath"
	"testing"

	"gorm.io/gorm"
)

func statement(sql string) Migration {
	return func(tx *gorm.DB) error { return tx.Exec(sql).Error }
}

func openAt(t *testing.T, path string) *gorm.DB {
	t.Helper()
	db, err := SQLite(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = Close(db) })
	return db
}

func TestMigrate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd #name 100%", "a.db")
	db := openAt(t, path)
	first := []Migration{statement("CREATE TABLE a (x); INSERT INTO a VALUES (7)")}
	second := []Migration{first[0], statement("UPDATE a SET x = 8")}
	expect := func(db *gorm.DB, version, value int) {
		t.Helper()
		var x int
		found, err := Version(db)
		if err = errors.Join(err, db.Raw("SELECT x FROM a").Scan(&x).Error); err != nil || found != version || x != value {
			t.Fatalf("format %d holds %d (%v), want format %d holding %d", found, x, err, version, value)
		}
	}

	if err := Migrate(db, path, first); err != nil {
		t.Fatal(err)
	}
	if err := Migrate(db, path, []Migration{first[0], second[1], statement("nonsense")}); err == nil {
		t.Fatal("a broken migration succeeded")
	}
	expect(db, 1, 7)

	if err := Migrate(db, path, second); err != nil {
		t.Fatal(err)
	}
	expect(db, 2, 8)
	expect(openAt(t, path+".format-1.bak"), 1, 7)

	if newer, ok := errors.AsType[*NewerFormatError](Migrate(db, path, first)); !ok || newer.Found != 2 {
		t.Fatalf("an older program was not refused: %v", newer)
	}
}
